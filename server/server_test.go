package server_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestASilentNodeGoesDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, server.Config{MinHeartbeatTTL: 3 * time.Second, HeartbeatGrace: time.Second})
		r.join("silent")
		heard := time.Now()
		r.run(testutil.Job("web", 1))
		r.join("alive")
		for range 3 {
			time.Sleep(3 * time.Second)
			r.heartbeat("alive")
		}

		s := r.state()
		must.EqOp(t, structs.NodeDown, s.Node("silent").Status)
		must.EqOp(t, 4*time.Second, s.Node("silent").StatusTime.Sub(heard))
		must.EqOp(t, structs.StatusAllocLost, s.NodeAllocations("silent")[0].DesiredDescription)
		must.EqOp(t, "alive", live(s, "web")[0].NodeID)

		r.heartbeat("silent")
		must.EqOp(t, structs.NodeReady, r.state().Node("silent").Status)
	})
}

func TestBlockingQueries(t *testing.T) {
	nothing := func(*rig, context.CancelFunc) {}
	for name, c := range map[string]struct {
		timeout time.Duration
		after1s func(*rig, context.CancelFunc)
		lasts   time.Duration
		allocs  int
		err     error
	}{
		"its node gets work": {0, func(r *rig, _ context.CancelFunc) { r.run(testutil.Job("web", 1)) }, time.Second, 1, nil},
		"another node joins": {time.Minute, func(r *rig, _ context.CancelFunc) { r.join("n2") }, time.Minute, 0, nil},
		"the default wait":   {0, nothing, 5 * time.Minute, 0, nil},
		"the longest wait":   {time.Hour, nothing, 10 * time.Minute, 0, nil},
		"it is canceled":     {0, func(_ *rig, cancel context.CancelFunc) { cancel() }, time.Second, 0, context.Canceled},
		"its node is purged": {0, func(r *rig, _ context.CancelFunc) { r.accepted(r.PurgeNode(r.t.Context(), "n1")) }, time.Second, 0, structs.ErrNotFound},
		"the server closes":  {0, func(r *rig, _ context.CancelFunc) { must.NoError(r.t, r.Close()) }, time.Second, 0, structs.ErrUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, server.Config{})
				r.join("n1")
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				_, before, err := r.AssignedAllocations(ctx, testutil.Auth("n1"), structs.Wait{})
				must.NoError(t, err)

				var query sync.WaitGroup
				defer query.Wait()
				began := time.Now()
				query.Go(func() {
					allocs, index, err := r.AssignedAllocations(ctx, testutil.Auth("n1"), structs.Wait{After: before, Timeout: c.timeout})
					test.ErrorIs(t, err, c.err)
					test.EqOp(t, c.lasts, time.Since(began))
					test.SliceLen(t, c.allocs, allocs)
					test.True(t, err != nil || index > before == (c.allocs > 0))
				})
				time.Sleep(time.Second)
				c.after1s(r, cancel)
			})
		})
	}
}

func TestConcurrentWriters(t *testing.T) {
	const writers, jobsEach = 8, 10
	r := start(t, server.Config{SnapshotBytes: 30_000})
	var running sync.WaitGroup
	for w := range writers {
		running.Go(func() {
			r.join(fmt.Sprint("n", w))
			for i := range jobsEach {
				job := testutil.Job(fmt.Sprint(w, "-", i), 1, testutil.Memory(400), testutil.NoDeployments)
				_, err := r.PlanJob(t.Context(), job, structs.SubmitOptions{})
				test.NoError(t, err)
				r.accepted(r.SubmitJob(t.Context(), job, structs.SubmitOptions{}))
				test.NotNil(t, r.state().Job(job.Key()), test.Sprint("an acknowledged write is visible"))
				r.accepted(r.ScaleJob(t.Context(), structs.ScaleRequest{Job: job.Key(), Group: "app", Count: 2}))
			}
		})
	}
	running.Wait()

	for i := range writers * jobsEach {
		r.awaitLive(fmt.Sprint(i/jobsEach, "-", i%jobsEach), 2)
	}
	for w := range writers { // There is exactly room for all.
		_, used := r.state().NodeUsage(fmt.Sprint("n", w))
		must.EqOp(t, 8000, used.MemoryMB)
	}
}

func TestOneOfManyConditionalWritesWins(t *testing.T) {
	r := start(t, server.Config{})
	outcomes := make(chan error)
	for count := range 10 {
		go func() {
			_, err := r.SubmitJob(t.Context(), testutil.Job("web", count), structs.SubmitOptions{IfModifyIndex: new(uint64(0))})
			test.NotNil(t, r.state().Job(key("web")), test.Sprint("a refusal rests on committed state"))
			outcomes <- err
		}()
	}
	won := 0
	for range 10 {
		if err := <-outcomes; err == nil {
			won++
		} else {
			test.ErrorIs(t, err, structs.ErrConflict)
		}
	}
	must.EqOp(t, 1, won)
}

func TestClosingUnderLoadKeepsWhatWasAcknowledged(t *testing.T) {
	r := start(t, server.Config{DataDir: t.TempDir()})
	acknowledged := make([][]structs.JobKey, 8)
	var writers sync.WaitGroup
	for w := range acknowledged {
		writers.Go(func() {
			for i := 0; ; i++ {
				job := testutil.Job(fmt.Sprint(w, "-", i), 1)
				if _, err := r.SubmitJob(t.Context(), job, structs.SubmitOptions{}); err != nil {
					test.ErrorIs(t, err, structs.ErrUnavailable)
					return
				}
				acknowledged[w] = append(acknowledged[w], job.Key())
			}
		})
	}
	r.await(state.TopicJobs(), func(s *state.Snapshot) bool { return s.Job(key("0-5")) != nil })
	s := r.restart().state()
	writers.Wait()

	must.False(t, r.Leads())
	for _, keys := range acknowledged {
		for _, key := range keys {
			must.NotNil(t, s.Job(key))
		}
	}
}

func TestBadConfigsAreRefused(t *testing.T) {
	_, err := server.New(server.Config{HeartbeatGrace: -1})
	must.ErrorIs(t, err, structs.ErrInvalid)
	_, err = server.New(server.Config{SchedulerConfig: &structs.SchedulerConfig{Algorithm: "best"}})
	must.ErrorIs(t, err, structs.ErrInvalid)
	_, err = server.New(server.Config{RPCAddr: start(t, server.Config{RPCAddr: "127.0.0.1:0"}).RPCAddr()})
	must.ErrorContains(t, err, "cannot serve RPC")
}
