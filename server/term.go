package server

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/replica"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// term drives one engine with real time, goroutines and raft. Three things
// overlap: requests are decided, the next evaluation is planned, and the last
// batch is fsynced. Only the first holds the engine's lock for its work.
//
// The loss of leadership, a failed commit or a panic in the engine ends the term,
// which discards every write that is not yet proposed and fails those who wait on one.
type term struct {
	ctx    context.Context
	end    context.CancelCauseFunc
	office *replica.Office
	commit func(*state.Batch) error
	// opening is the index of what the server itself wrote as it took office.
	opening uint64

	planning sync.Mutex // held from making a task until it has run; taken before mu

	mu     sync.Mutex
	engine *engine.Engine
	alarm  *time.Timer
	ringAt time.Time // zero while the alarm is off

	progress atomic.Pointer[progress]
	proposed atomic.Uint64 // the index of the last batch that was given to raft
	backlog  atomic.Int64
	writes   chan struct{}
	evals    chan struct{}
}

// progress is how far the commits have come.
type progress struct {
	index      uint64
	superseded chan struct{}
}

// maxBacklog is the number of full batches at which writers wait for the disk.
const maxBacklog = 8

func newTerm(office *replica.Office, e *engine.Engine) *term {
	t := &term{engine: e, office: office, commit: office.Commit, writes: make(chan struct{}, 1), evals: make(chan struct{}, 1)}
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
	return context.Cause(t.ctx)
}

// decide is step for what may add to the backlog, once there is room in it.
func (t *term) decide(ctx context.Context, do func(*engine.Engine)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := t.await(ctx, func(*progress) bool { return t.backlog.Load() < maxBacklog }); err != nil {
		return err
	}
	return t.step(do)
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
	e.SetTime(time.Now())
	do(e)

	t.backlog.Store(int64(e.Backlog()))
	if e.Index() > before {
		nudge(t.writes)
	}
	if e.HasTask() {
		nudge(t.evals)
	}
	if next := e.NextTick(); !next.IsZero() && (t.ringAt.IsZero() || next.Before(t.ringAt)) {
		t.ringAt = next
		t.alarm.Reset(time.Until(next))
	}
	return nil
}

func (t *term) ended() error {
	return rpc.Elsewhere(structs.ErrUnavailable.Withf("the server stopped taking writes before this one was known to be durable; see its log"))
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
			if err := t.commit(batch); err != nil {
				t.end(err)
				return
			}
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
	t.planning.Lock()
	defer t.planning.Unlock()
	var task *engine.Task
	err := t.decide(t.ctx, func(e *engine.Engine) { task = e.NextTask() })
	for err == nil && task != nil {
		task.Run()
		err = t.step(func(e *engine.Engine) { task = e.Finish(task) })
	}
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
