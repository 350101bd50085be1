package server

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/internal/replica"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// term is one spell of leadership. It drives one [engine.Engine], which is pure, with real
// time, goroutines and raft. Three things overlap: requests are decided on their callers'
// goroutines, runTasks plans the next evaluation, and commitBatches fsyncs the last batch.
//
//  1. The engine is used only inside step, under mu. Planning and committing hold mu just
//     to take their work and to hand it back.
//  2. One batch is with raft at a time, and the next gathers meanwhile.
//  3. Locks are taken in the order: trials, planning, a lane's turn, mu.
//  4. The loss of leadership, a failed commit or a panic in the engine ends the term. Every
//     write that is not yet proposed is then discarded, and all who wait get an error.
//     Nothing is carried over: the next term builds its engine from the committed state.
type term struct {
	ctx    context.Context
	end    context.CancelCauseFunc
	office *replica.Office
	commit func(*state.Batch) error
	// opening is the index of what the server itself wrote as it took office.
	opening uint64

	planning     sync.Mutex    // held from making a task until it has run; taken before mu
	trials       chan struct{} // is held to wait for planning, by all but the planner
	users, nodes lane

	mu      sync.Mutex
	engine  *engine.Engine
	alarm   *time.Timer
	ringAt  time.Time     // zero while the alarm is off
	pulse   time.Duration // the engine is stepped at least this often, unless the server is stalled
	stepped time.Time

	progress atomic.Pointer[progress]
	proposed atomic.Uint64 // the index of the last batch that was given to raft
	writes   chan struct{} // wakes commitBatches
	evals    chan struct{} // wakes runTasks

	readings
	metrics termMetrics
}

// progress is how far the commits have come.
type progress struct {
	index      uint64
	superseded chan struct{}
}

// minPulse keeps a very short heartbeat grace from making a stall of every delay.
const minPulse = 50 * time.Millisecond

func newTerm(office *replica.Office, e *engine.Engine) *term {
	t := &term{
		engine: e, office: office, commit: office.Commit, metrics: newTermMetrics(),
		users: lane{maxBacklog: maxBacklog}, nodes: lane{maxBacklog: maxNodeBacklog}, trials: make(chan struct{}, 1),
		writes: make(chan struct{}, 1), evals: make(chan struct{}, 1),
		pulse: max(e.HeartbeatGrace()/4, minPulse), stepped: time.Now(),
	}
	t.ctx, t.end = context.WithCancelCause(office.Context)
	t.progress.Store(&progress{e.Index(), make(chan struct{})})
	t.proposed.Store(e.Index())
	t.alarm = time.NewTimer(0)
	return t
}

// run returns why the term ended.
func (t *term) run() error {
	var loops sync.WaitGroup
	loops.Go(t.commitBatches)
	loops.Go(t.runTasks)
	loops.Go(t.keepTime)
	loops.Wait()
	return t.whyEnded()
}

func (t *term) whyEnded() error {
	if cause := context.Cause(t.ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return t.office.WhyEnded()
}

// step uses the engine, and then wakes whichever loops it now has work for.
func (t *term) step(do func(*engine.Engine)) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return t.ended()
	}
	defer func() {
		if cause := recover(); cause != nil {
			t.end(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			err = structs.ErrUnavailable.Withf("the server failed as it decided the request; see its log") // It must not be repeated.
		}
	}()
	e, before := t.engine, t.engine.Index()
	t.setTime(time.Now())
	do(e)

	t.take(e)
	if e.Index() > before {
		nudge(t.writes)
	}
	if e.HasTask() {
		nudge(t.evals)
	}
	if next := pqueue.Earliest(e.NextTick(), t.stepped.Add(t.pulse)); t.ringAt.IsZero() || next.Before(t.ringAt) {
		t.ringAt = next
		t.alarm.Reset(time.Until(next))
	}
	return nil
}

// setTime notices that the process has been paused or starved, or the lock long held.
// Heartbeats went unheard meanwhile, through no fault of the nodes.
func (t *term) setTime(now time.Time) {
	if gap := now.Sub(t.stepped); gap > 2*t.pulse {
		t.engine.ExcuseStall(gap)
		t.stalls.Add(1)
	}
	t.stepped = now
	t.engine.SetTime(now)
}

func (t *term) ended() error {
	cause, _, _ := strings.Cut(t.whyEnded().Error(), "\n") // The stack of a panic is for the log.
	return rpc.Elsewhere(structs.ErrUnavailable.Withf("the server stopped taking writes before this one was known to be durable: %s", cause))
}

func (t *term) awaitCommit(ctx context.Context, index uint64) error {
	return t.await(ctx, func(p *progress) bool { return p.index >= index })
}

// await checks a condition after each commit, until it holds.
func (t *term) await(ctx context.Context, holds func(*progress) bool) error {
	for p := t.progress.Load(); !holds(p); p = t.progress.Load() {
		select {
		case <-p.superseded:
		case <-t.ctx.Done():
			return t.ended()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (t *term) commitBatches() {
	for awaitNudge(t.ctx, t.writes) {
		var batch *state.Batch
		for t.step(func(e *engine.Engine) { batch = e.NextBatch() }) == nil && batch != nil {
			t.proposed.Store(batch.Index())
			began := time.Now()
			if err := t.commit(batch); err != nil {
				t.end(err)
				return
			}
			t.metrics.commits.Observe(time.Since(began).Seconds())
			close(t.progress.Swap(&progress{batch.Index(), make(chan struct{})}).superseded)
		}
	}
}

func (t *term) runTasks() {
	for awaitNudge(t.ctx, t.evals) {
		t.runNextTask()
	}
}

func (t *term) runNextTask() {
	if t.awaitRoom(t.ctx, maxBacklog) != nil {
		return
	}
	t.planning.Lock()
	defer t.planning.Unlock()
	var task *engine.Task
	if t.step(func(e *engine.Engine) { task = e.NextTask() }) != nil || task == nil {
		return
	}
	due, wasReady := task.Due()
	for task = t.runTask(task); task != nil; task = t.runTask(task) {
		t.metrics.rejections.Inc()
	}
	if wasReady {
		t.metrics.evals.Observe(time.Since(due).Seconds())
	}
}

// runTask returns the next attempt, if the plan was rejected.
func (t *term) runTask(task *engine.Task) (retry *engine.Task) {
	began := time.Now()
	task.Run()
	_ = t.step(func(e *engine.Engine) { retry = e.Finish(task) }) // It fails only once the term has ended.
	t.metrics.plans.Observe(time.Since(began).Seconds())
	return retry
}

func (t *term) keepTime() {
	for {
		select {
		case <-t.ctx.Done():
			return
		case <-t.alarm.C:
			_ = t.step(func(e *engine.Engine) { // It fails only once the term has ended.
				t.ringAt = time.Time{}
				e.Tick()
			})
		}
	}
}

// nudge wakes the goroutine that waits on a channel of capacity 1, now or when it next waits.
func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// awaitNudge returns false once the context has ended.
func awaitNudge(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-signal:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
