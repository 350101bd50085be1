package server

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// strained is a server with one ready node, in virtual time.
type strained struct {
	*Server
	t *testing.T
}

var lone = testutil.Auth("n1")

func strain(t *testing.T, limits Limits, test func(*testing.T, strained)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := New(Config{Limits: limits})
		must.NoError(t, err)
		defer s.Close()
		_, err = s.RegisterNode(t.Context(), lone, testutil.NodeSpec())
		must.NoError(t, err)
		strained{s, t}.beat()
		test(t, strained{s, t})
	})
}

func (s strained) beat() {
	_, err := s.Heartbeat(s.t.Context(), lone)
	must.NoError(s.t, err)
}

// holdDisk lets nothing commit until it is released.
func (s strained) holdDisk() (release func()) {
	synctest.Wait()
	t, held := s.term.Load(), make(chan struct{})
	must.NoError(s.t, t.step(func(*engine.Engine) {
		t.commit = func(batch *state.Batch) error {
			<-held
			return t.office.Commit(batch)
		}
	}))
	return sync.OnceFunc(func() { close(held) })
}

// start returns once a request can get no further.
func (strained) start(request func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- request() }()
	synctest.Wait()
	return result
}

func (s strained) submit(id string, size int) <-chan error {
	return s.start(func() error {
		job := testutil.Job(id, 1, func(job *structs.Job) { job.Meta = map[string]string{"filler": strings.Repeat("x", size)} })
		_, err := s.SubmitJob(s.t.Context(), job, structs.SubmitOptions{})
		return err
	})
}

func (s strained) has(id string) bool {
	return s.store.Current().Job(structs.JobKey{ID: id}.OrDefault()) != nil
}

func (s strained) status() structs.NodeStatus {
	synctest.Wait()
	return s.store.Current().Node(lone.ID).Status
}

func mustBeRefused(t *testing.T, err error, limit string) {
	t.Helper()
	must.ErrorIs(t, err, structs.ErrOverloaded)
	must.ErrorContains(t, err, "("+limit+")")
}

func TestOnlySoManyWritesWaitForTheDisk(t *testing.T) {
	strain(t, Limits{MaxWaitingWrites: 2}, func(t *testing.T, s strained) {
		release := s.holdDisk()
		defer release()
		first, second := s.submit("first", 0), s.submit("second", 0)
		mustBeRefused(t, <-s.submit("third", 0), "max_waiting_writes")
		_, err := s.PlanJob(t.Context(), testutil.Job("third", 1), structs.SubmitOptions{})
		mustBeRefused(t, err, "max_waiting_writes")
		s.beat()

		release()
		must.NoError(t, errors.Join(<-first, <-second, <-s.submit("fourth", 0)))
		must.False(t, s.has("third"))
	})
}

func TestNodesGoAheadOfAFullBacklog(t *testing.T) {
	strain(t, Limits{}, func(t *testing.T, s strained) {
		must.NoError(t, <-s.submit("web", 0))
		synctest.Wait()
		alloc := s.store.Current().NodeAllocations(lone.ID)[0]
		release := s.holdDisk()
		defer release()
		var accepted []<-chan error
		for s.term.Load().backlog.Load() < maxBacklog {
			accepted = append(accepted, s.submit(fmt.Sprint("large", len(accepted)), 1<<20))
		}
		began, late := time.Now(), s.submit("late", 0)
		report := s.start(func() error {
			_, err := s.ReportAllocations(t.Context(), lone, []structs.AllocReport{{ID: alloc.ID, Status: structs.ClientRunning}})
			return err
		})
		mustBeRefused(t, <-late, "write_wait")
		must.Eq(t, maxWriteWait, time.Since(began))
		for range 10 {
			s.beat()
			time.Sleep(8 * time.Second)
		}

		release()
		for _, result := range append(accepted, report) {
			must.NoError(t, <-result)
		}
		must.False(t, s.has("late"))
		must.Eq(t, structs.NodeReady, s.status())
		must.Eq(t, structs.ClientRunning, s.store.Current().Allocation(alloc.ID).Client)
	})
}

func TestAHeartbeatDoesNotQueueWithUsersWrites(t *testing.T) {
	strain(t, Limits{}, func(t *testing.T, s strained) {
		users := &s.term.Load().users
		users.turn.Lock() // as when any number of them wait
		defer users.turn.Unlock()
		_, err := s.RegisterNode(t.Context(), lone, testutil.NodeSpec())
		must.NoError(t, err)
		s.beat()
		_, err = s.ReportAllocations(t.Context(), lone, nil)
		must.NoError(t, err)
	})
}

func TestNoMoreWorkIsTakenWhileEvaluationsPileUp(t *testing.T) {
	strain(t, Limits{MaxPendingEvals: 2}, func(t *testing.T, s strained) {
		pause := func(paused bool) {
			_, err := s.SetSchedulerConfig(t.Context(), structs.SchedulerConfig{PauseEvals: paused}, structs.WriteOptions{})
			must.NoError(t, err)
			synctest.Wait()
		}
		pause(true)
		must.NoError(t, errors.Join(<-s.submit("web", 0), <-s.submit("web", 1)))
		mustBeRefused(t, <-s.submit("more", 0), "max_pending_evals")
		must.False(t, s.has("more"))
		_, err := s.StopJob(t.Context(), structs.JobKey{ID: "web"}, structs.StopOptions{})
		must.NoError(t, err)

		pause(false)
		must.Eq(t, 0, s.term.Load().ready.Load())
		must.NoError(t, <-s.submit("more", 0))
	})
}

func TestAStallIsNotHeldAgainstNodes(t *testing.T) {
	strain(t, Limits{}, func(t *testing.T, s strained) {
		const stall, ttl, grace = time.Minute, 10 * time.Second, 10 * time.Second
		synctest.Wait()
		term := s.term.Load()
		term.alarm.Stop() // Nothing runs, as in a process that is paused.
		time.Sleep(stall)
		term.alarm.Reset(0)

		time.Sleep(2*ttl + grace - time.Millisecond)
		must.Eq(t, structs.NodeReady, s.status())
		time.Sleep(time.Millisecond)
		must.Eq(t, structs.NodeDown, s.status())

		s.beat() // An idle server is not a stalled one.
		time.Sleep(ttl + grace - time.Millisecond)
		must.Eq(t, structs.NodeReady, s.status())
		time.Sleep(time.Millisecond)
		must.Eq(t, structs.NodeDown, s.status())
		must.Eq(t, 1, term.stalls.Load())
	})
}
