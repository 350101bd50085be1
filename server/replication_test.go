package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func TestAnyServerTakesAnyRequest(t *testing.T) {
	c := startCluster(t, 3)
	for i, m := range c.servers {
		next := c.servers[(i+1)%3]
		m.join(fmt.Sprint("n", i))
		m.run(testutil.Job(fmt.Sprint("web", i), 2))
		must.Len(t, 2, live(next.state(), fmt.Sprint("web", i)))

		must.NoError(t, m.put("turn", m.ID()))
		next.mustHave("turn", m.ID())

		plan, err := m.PlanJob(t.Context(), testutil.Job("other", 1), structs.SubmitOptions{})
		must.NoError(t, err)
		must.NotNil(t, plan)
		_, err = m.StopJob(t.Context(), key("missing"), structs.StopOptions{})
		must.ErrorIs(t, err, structs.ErrNotFound)
	}
	c.untilLevel(c.servers...)
}

func TestADeposedLeaderCommitsAndShowsNothing(t *testing.T) {
	c := startCluster(t, 3)
	old := c.leader()
	must.NoError(t, old.put("a", "first"))
	heal := c.isolate(old)
	cutOff := make(chan error)
	go func() { cutOff <- old.put("lost", "x") }()

	must.NoError(t, c.leader(old).put("a", "second"))
	_, err := old.get("a", structs.Wait{})
	must.ErrorIs(t, err, structs.ErrUnavailable)
	must.ErrorContains(t, err, "No cluster leader")
	must.ErrorIs(t, <-cutOff, structs.ErrUnavailable)
	stale, err := old.get("a", structs.Wait{Stale: true})
	must.NoError(t, err)
	must.EqOp(t, "first", stale)

	heal()
	c.untilLevel(c.servers...)
	old.mustHave("a", "second")
	_, err = old.get("lost", structs.Wait{})
	must.ErrorIs(t, err, structs.ErrNotFound)
}

func TestAServerThatRestartsAloneDoesNotPassForEmpty(t *testing.T) {
	c := startCluster(t, 3)
	last := c.other(c.leader())
	must.NoError(t, last.put("a", "kept"))
	heal := c.isolate(last)
	c.restart(last)

	_, err := last.SaveSnapshot(t.Context(), io.Discard, structs.ReadOptions{Stale: true})
	must.ErrorIs(t, err, structs.ErrUnavailable)
	must.ErrorContains(t, err, "has yet to catch up since it started")

	heal()
	c.untilLevel(c.servers...)
	c.isolate(last)
	stale, err := last.get("a", structs.Wait{Stale: true})
	must.NoError(t, err)
	must.EqOp(t, "kept", stale)
}

func TestANewLeaderTakesUpTheWork(t *testing.T) {
	c := startCluster(t, 3)
	old := c.leader()
	rest := c.other(old)
	must.MapNotEmpty(t, rest.run(testutil.Job("web", 1)).Failures)
	c.isolate(old)

	rest.join("n1") // It is held until there is a leader.
	c.until(func() bool { return len(live(rest.state(), "web")) == 1 })
}

func TestAClientFindsTheOtherServers(t *testing.T) {
	c := startCluster(t, 3)
	first := c.leader()
	user := client.New(client.Config{Servers: []string{first.address()}})
	defer user.Close()
	c.untilVoters(first, c.servers...)
	c.until(func() bool { // The answers to these name the others.
		members, err := user.Members(t.Context(), structs.ReadOptions{})
		return err == nil && members.FailureTolerance == 1
	})
	c.isolate(first)
	_, err := user.SubmitJob(t.Context(), testutil.Job("web", 1), structs.SubmitOptions{})
	must.NoError(t, err)
	must.NotNil(t, c.leader(first).state().Job(key("web")))
}

func TestARepeatedRequestIsAppliedOnceByAnyLeader(t *testing.T) {
	c := startCluster(t, 3)
	old, parent := c.leader(), testutil.Job("parent", 1, testutil.Type(structs.JobTypeBatch))
	parent.Parameterized = &structs.Parameterized{}
	old.accepted(old.SubmitJob(t.Context(), parent, structs.SubmitOptions{}))
	dispatch := func(m *member, seq uint64) (structs.Receipt, error) {
		return m.DispatchJob(rpc.WithRequestID(t.Context(), rpc.RequestID{Slot: "s", Seq: seq}), structs.DispatchRequest{Job: key("parent")})
	}
	first := old.accepted(dispatch(old, 1))
	must.NoError(t, old.Close())

	next := c.other(old)
	must.Eq(t, first, next.accepted(dispatch(next, 1)))
	must.NotEq(t, first.ChildID, next.accepted(dispatch(next, 2)).ChildID)
	_, err := dispatch(next, 1)
	must.ErrorIs(t, err, structs.ErrConflict)
	counts := next.state().ChildCounts(key("parent"))
	must.EqOp(t, 2, counts.Pending+counts.Running+counts.Dead)
}

func TestASubmissionWithATokenDoesNotUndoALaterOne(t *testing.T) {
	r, once := start(t, server.Config{DataDir: t.TempDir()}), structs.SubmitOptions{IdempotencyToken: "deploy-7"}
	first := r.accepted(r.SubmitJob(t.Context(), testutil.Job("web", 1), once))
	r.run(testutil.Job("web", 2))
	r = r.restart()
	must.Eq(t, first, r.accepted(r.SubmitJob(t.Context(), testutil.Job("web", 1), once)))
	must.EqOp(t, 2, r.state().Job(key("web")).Groups[0].Count)

	r.accepted(r.SubmitJob(t.Context(), testutil.Job("other", 1), once))
	must.NotNil(t, r.state().Job(key("other")))
}

// sighting is a log that notes whether some words were written to it.
type sighting struct {
	of   string
	seen atomic.Bool
}

func (s *sighting) Write(line []byte) (int, error) {
	if strings.Contains(string(line), s.of) {
		s.seen.Store(true)
	}
	return len(line), nil
}

func TestAServerThatWasAwayCatchesUpBySnapshot(t *testing.T) {
	sent := &sighting{of: "caught up by snapshot"}
	c := startCluster(t, 3, func(config *server.Config) {
		config.SnapshotBytes, config.Logger = 16<<10, hclog.New(&hclog.LoggerOptions{Output: sent})
	})
	c.untilLevel(c.servers...)
	leader := c.leader()
	away := c.other(leader)
	must.NoError(t, away.Close())
	for i := range 200 { // more than the log keeps behind a snapshot
		must.NoError(t, leader.put("count", strings.Repeat("x", 1000)+fmt.Sprint(i)))
	}
	must.NoError(t, leader.put("count", "done"))
	c.restart(c.other(leader, away)) // Until then raft-wal still serves what was dropped from its last segment.
	c.restart(leader)
	c.restart(away)
	c.untilLevel(c.servers...)
	c.until(sent.seen.Load)
	away.mustHave("count", "done")
	c.restart(away)
	c.untilLevel(c.servers...)
}

func TestANodeIsReachedThroughAnyServer(t *testing.T) {
	c := startCluster(t, 3)
	c.servers[0].join("n1")
	ctx, detach := context.WithCancel(t.Context())
	defer detach()
	go func() {
		_ = c.servers[1].ServeNode(ctx, testutil.Auth("n1"), func(_ context.Context, call structs.NodeCall, conn net.Conn) {
			_, _ = io.WriteString(conn, call.NodeID)
			_, _ = io.Copy(io.Discard, conn)
		})
	}()
	for _, m := range c.servers {
		conn, err := m.DialNode(t.Context(), structs.NodeCall{Method: structs.MethodMeta, NodeID: "n1"})
		must.NoError(t, err)
		said := make([]byte, 2)
		_, err = io.ReadFull(conn, said)
		must.NoError(t, err)
		must.EqOp(t, "n1", string(said))
		must.NoError(t, conn.Close())
	}
}
