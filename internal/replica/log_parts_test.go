package replica

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/state"
)

func TestAnUnfinishedEntryIsDropped(t *testing.T) {
	store := state.NewStore()
	var joined []int
	fsm := &partsFSM{BatchingFSM: store.FSM(), applied: func(size int) { joined = append(joined, size) }}

	must.Nil(t, fsm.Apply(new(newPart(0, 2, bytes.Repeat([]byte{1}, maxPartBytes)))))
	_, err := fsm.Snapshot()
	must.ErrorIs(t, err, errHalfWritten)
	must.True(t, fsm.postponed.Load())

	w := state.NewWriter(store.Current())
	w.Apply(time.Time{}, state.DeleteNodePool{Name: "none"})
	entry := w.Seal().Entry
	must.Eq(t, []any{nil}, fsm.ApplyBatch([]*raft.Log{new(newPart(0, 1, entry))}))
	must.True(t, slices.Equal([]int{len(entry)}, joined))
	must.EqOp(t, w.Index(), store.Current().Index())
	_, err = fsm.Snapshot()
	must.NoError(t, err)
}
