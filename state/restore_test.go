package state_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/backup/contents"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// A follower may be given the entries before and after a restore all at once.
func TestARestoreAmongOtherEntries(t *testing.T) {
	old, present := newAuthor(1), newAuthor(2)
	old.do(old.putJob("old"))
	present.everyCommand("present", structs.SealedVariable{})
	before := present.Seal()
	present.do(present.putJob("overtaken"))
	restore := append(state.Restore{}.Header(), saved(t, old.Snapshot())...)
	old.Writer = state.NewWriter(old.Snapshot().SkipTo(before.Index() + 1))
	old.do(old.putJob("after"))

	var entries []*raft.Log
	for _, entry := range [][]byte{before.Entry, restore, present.Seal().Entry, old.Seal().Entry} {
		entries = append(entries, &raft.Log{Data: entry})
	}
	store := state.NewStore()
	answers := store.FSM().ApplyBatch(entries)
	must.True(t, slices.Equal([]any{nil, nil, state.ErrOutOfOrder, nil}, answers), must.Sprint(answers))

	st := store.Current()
	must.Eq(t, []structs.JobKey{key("after"), key("old")}, slices.Collect(st.JobKeys(structs.JobKey{})))
	must.NotNil(t, st.Answer("present"))
	must.EqOp(t, before.Index()+1, loaded(t, saved(t, st)).IndexOf(state.TopicJob(key("old"))))
	_, _, err := store.Events(structs.EventFilter{}, before.Index())
	must.ErrorIs(t, err, structs.ErrConflict)
}

func TestNoDamageToABackupGoesUnnoticed(t *testing.T) {
	st := state.Empty()
	packed, err := contents.Pack(st, time.Unix(1e9, 0))
	must.NoError(t, err)
	var whole bytes.Buffer
	must.NoError(t, packed.Save(&whole))
	for at := range whole.Len() {
		_, _, err := contents.Unpack(bytes.NewReader(whole.Bytes()[:at]))
		must.ErrorIs(t, err, structs.ErrInvalid, must.Sprint("cut at ", at))

		flipped := bytes.Clone(whole.Bytes())
		flipped[at] ^= 4
		if got, meta, err := contents.Unpack(bytes.NewReader(flipped)); err == nil { // Gzip has bits that mean nothing.
			sameBytes(t, st, got)
			must.Eq(t, packed.Meta, meta)
		}
	}
}
