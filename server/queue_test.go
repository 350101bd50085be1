package server_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/internal/acl/acltest"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func dependsOn(ids ...string) func(*structs.Job) {
	return func(job *structs.Job) {
		for _, id := range ids {
			job.DependsOn = append(job.DependsOn, structs.Dependency{Job: id})
		}
	}
}

func TestAMetDependencyOutlastsItsJobAndARestart(t *testing.T) {
	for name, snapshotBytes := range map[string]int{"from the log": 0, "from a snapshot": 20_000} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, server.Config{DataDir: t.TempDir(), SnapshotBytes: snapshotBytes, MinHeartbeatTTL: time.Hour})
				r.join("n1")
				r.run(testutil.Job("app", 1, dependsOn("db", "cache")))
				db := r.runHealthy("db")
				r.accepted(r.StopJob(t.Context(), key("db"), structs.StopOptions{Purge: true}))
				r.await(state.TopicAllocation(db.ID), func(s *state.Snapshot) bool { return s.Job(key("db")) == nil })
				r.fill()
				must.EqOp(t, snapshotBytes > 0, len(snapshotsIn(t, r.config.DataDir)) > 0)

				r = r.restart()
				synctest.Wait()
				queue, err := r.Queue(t.Context())
				must.NoError(t, err)
				must.Len(t, 1, queue.Entries)
				waiting := queue.Entries[0].Evaluation
				must.EqOp(t, structs.WaitDependency, waiting.Cause)
				must.StrContains(t, waiting.Description, `"cache"`)
				must.StrNotContains(t, waiting.Description, `"db"`)
				must.SliceEmpty(t, live(r.state(), "app"))

				r.runHealthy("cache")
				r.awaitLive("app", 1)
			})
		})
	}
}

func TestAFollowerListsTheQueueAndRebalances(t *testing.T) {
	c := startCluster(t, 3, func(config *server.Config) { config.MinHeartbeatTTL = time.Hour })
	follower := c.other(c.leader())
	user := client.New(client.Config{Servers: []string{follower.address()}})
	defer user.Close()
	follower.join("n1")
	follower.run(testutil.Job("app", 1, dependsOn("db")))
	follower.run(testutil.Job("huge", 1, testutil.Memory(1<<20)))
	web := follower.runHealthy("web", func(job *structs.Job) {
		job.Constraints = []structs.Constraint{{Attribute: "${meta.retired}", Operator: "is_not_set"}}
	})

	queue, err := user.Queue(t.Context())
	must.NoError(t, err)
	must.Len(t, 2, queue.Entries)
	must.EqOp(t, structs.WaitRoom, queue.Entries[0].Evaluation.Cause)
	must.EqOp(t, structs.WaitDependency, queue.Entries[1].Evaluation.Cause)
	must.EqOp(t, 1, queue.Namespaces[0].Held.Allocations)

	follower.join("n2")
	retired := testutil.NodeSpec(func(spec *structs.NodeSpec) { spec.Meta = map[string]string{"retired": "yes"} })
	follower.accepted(follower.RegisterNode(t.Context(), testutil.Auth("n1"), retired))
	trial, err := user.Rebalance(t.Context(), structs.RebalanceRequest{DryRun: true})
	must.NoError(t, err)
	must.Len(t, 1, trial.Moves)
	must.EqOp(t, "", follower.state().Allocation(web.ID).Noted().MoveTo)

	started, err := user.Rebalance(t.Context(), structs.RebalanceRequest{Job: structs.JobKey{ID: "web"}})
	must.NoError(t, err)
	must.Eq(t, trial.Moves, started.Moves)
	follower.awaitMove(web)
	again, err := user.Rebalance(t.Context(), structs.RebalanceRequest{})
	must.NoError(t, err)
	must.SliceEmpty(t, again.Moves)
}

func TestTheQueueShowsWhatItsCallerMayRead(t *testing.T) {
	w := acltest.New(t)
	_, err := w.SetSchedulerConfig(t.Context(), structs.SchedulerConfig{ReserveAfter: time.Nanosecond}, structs.WriteOptions{})
	must.NoError(t, err)
	_, err = w.SubmitJob(t.Context(), testutil.Job("big", 1, testutil.Memory(testutil.NodeSpec().Capacity.MemoryMB)), structs.SubmitOptions{})
	must.NoError(t, err)
	seenBy := func(who acltest.Who) *structs.Queue {
		conn := rpc.NewConn(rpc.Config{Addresses: []string{w.RPCAddr()}, Token: w.Secrets[who]})
		defer conn.Close()
		queue, err := rpc.Queue.Call(t.Context(), conn, rpc.None{})
		must.NoError(t, err)
		return queue
	}
	must.Wait(t, wait.InitialSuccess(wait.Timeout(time.Minute), wait.Gap(time.Millisecond), wait.BoolFunc(func() bool {
		entries := seenBy(acltest.Reader).Entries
		return len(entries) == 1 && len(entries[0].Reserved) == 1
	})))

	owners := seenBy(acltest.Owner)
	must.Len(t, 1, owners.Entries)
	must.SliceEmpty(t, owners.Entries[0].Reserved)
	outsiders := seenBy(acltest.Outsider)
	must.SliceEmpty(t, outsiders.Entries)
	for _, usage := range outsiders.Namespaces {
		must.NotEq(t, structs.DefaultNamespace, usage.Namespace.Name)
	}
}
