package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/plan"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestWritesShareABatchAndStayPrivateUntilItCommits(t *testing.T) {
	store := state.NewStore()
	q := plan.NewQueue(store.Current())
	must.Nil(t, q.Next())

	q.Add(now, putNode("n1"))
	q.Add(now, putNode("n2"))
	batch := q.Next()
	must.Nil(t, q.Next())
	q.Add(now, putNode("n3"))
	must.NotNil(t, q.State().Node("n1"))
	must.NotNil(t, q.Snapshot().Node("n3"))
	must.Nil(t, store.Current().Node("n1"))

	must.NoError(t, store.Commit(batch.Entry))
	must.NotNil(t, store.Current().Node("n2"))
	must.Nil(t, store.Current().Node("n3"))
	must.NoError(t, store.Commit(q.Next().Entry))
	must.NotNil(t, store.Current().Node("n3"))
}

func TestFullBatchesWaitInOrder(t *testing.T) {
	store := state.NewStore()
	q := plan.NewQueue(store.Current())
	for i, kib := range []int{600, 600, 3000, 1, 1} {
		q.Add(now, state.PutNamespace{Namespace: &structs.Namespace{Name: fmt.Sprint(i), Description: strings.Repeat("x", kib<<10)}})
	}
	must.EqOp(t, 2, q.Backlog())

	for _, changes := range []uint64{2, 1, 2} {
		before := store.Current().Index()
		must.NoError(t, store.Commit(q.Next().Entry))
		must.EqOp(t, before+changes, store.Current().Index())
	}
	must.Zero(t, q.Backlog())
	must.Nil(t, q.Next())
}
