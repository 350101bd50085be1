package server_test

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/internal/acl/acltest"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func TestASuggestionFromAFollowerPlacesTheJob(t *testing.T) {
	c := startCluster(t, 3, func(config *server.Config) { config.MinHeartbeatTTL = time.Hour })
	follower := c.other(c.leader())
	user := client.New(client.Config{Servers: []string{follower.address()}})
	defer user.Close()
	follower.join("n1")
	job := testutil.Job("web", 1, testutil.Memory(testutil.NodeSpec().Capacity.MemoryMB+212))
	follower.run(job)

	e, err := user.ExplainJob(t.Context(), structs.ExplainRequest{Key: job.Key()})
	must.NoError(t, err)
	must.EqOp(t, "n1 is 212 MB short of memory.", e.Shortfalls[0].Nearest[0].Text)
	smaller, err := e.Suggestions[0].Apply(job)
	must.NoError(t, err)
	follower.run(smaller)
	allocs := follower.state().JobAllocations(smaller.Key())
	must.Len(t, 1, allocs)

	history, _, err := user.ExplainAllocation(t.Context(), allocs[0].ID, structs.Wait{})
	must.NoError(t, err)
	must.EqOp(t, allocs[0].EvalID, history.Placed[0].ID)
	_, _, err = user.ExplainAllocation(t.Context(), "none", structs.Wait{})
	must.ErrorIs(t, err, structs.ErrNotFound)
}

func TestAnExplanationNamesNodesOnlyToThoseWhoMayReadThem(t *testing.T) {
	w := acltest.New(t)
	job := testutil.Job("big", 1, testutil.Memory(1<<20))
	_, err := w.SubmitJob(t.Context(), job, structs.SubmitOptions{})
	must.NoError(t, err)
	ask := func(who acltest.Who, node string) (*structs.Explanation, error) {
		conn := rpc.NewConn(rpc.Config{Addresses: []string{w.RPCAddr()}, Token: w.Secrets[who]})
		defer conn.Close()
		return rpc.ExplainJob.Call(t.Context(), conn, structs.ExplainRequest{Key: job.Key(), Node: node})
	}
	e, err := ask(acltest.Reader, "n1")
	must.NoError(t, err)
	must.EqOp(t, "n1", e.Shortfalls[0].Nearest[0].NodeID)
	e, err = ask(acltest.Owner, "")
	must.NoError(t, err)
	must.EqOp(t, "", e.Shortfalls[0].Nearest[0].NodeID)
	must.StrHasPrefix(t, "a node is ", e.Shortfalls[0].Nearest[0].Text)
	_, err = ask(acltest.Owner, "n1")
	must.ErrorIs(t, err, structs.ErrDenied)
}
