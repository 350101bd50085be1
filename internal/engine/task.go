package engine

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// Task is scheduling that runs outside the engine's lock: an attempt to plan one
// job, or a review of the maintenance offers.
//
//  1. [Engine.NextTask] makes it, [Task.Run] does the work, and [Engine.Finish] writes the outcome.
//  2. It uses the engine's one fleet, so it must have run before the next is made.
type Task struct {
	work  work
	fleet *scheduler.Fleet
	panic *panicError // nil unless Run recovered from one
}

// work is one kind of task.
type work interface {
	fmt.Stringer
	run(*scheduler.Fleet)
	// finish is given the panic that cut run short, or nil.
	finish(e *Engine, failure error) (retry *Task)
}

func (e *Engine) newTask(w work) *Task { return &Task{work: w, fleet: e.syncedFleet()} }

// HasTask reports whether NextTask would return one.
func (e *Engine) HasTask() bool {
	return (e.broker.Deliverable() || e.reviewDue()) && !e.state.SchedulerConfig().PauseEvals
}

// NextTask returns the task that is first in the queue, or nil.
func (e *Engine) NextTask() *Task {
	switch {
	case !e.HasTask():
		return nil
	case e.reviewDue():
		return e.newReviewTask()
	}
	return e.newAttempt(e.broker.Dequeue(), 0)
}

// Run does the work. It does not touch the engine, which may go on taking
// writes meanwhile. A panic fails the task, and no more.
func (t *Task) Run() { t.panic = survive(func() { t.work.run(t.fleet) }) }

// Err returns the panic that Run recovered from, or nil.
func (t *Task) Err() error {
	if t.panic == nil {
		return nil
	}
	return t.panic
}

// Due returns when the task's evaluation became ready. It reports false for one
// that was blocked, as that waited for room and not for its turn, and for a review.
func (t *Task) Due() (time.Time, bool) {
	a, plans := t.work.(*attempt)
	if !plans {
		return time.Time{}, false
	}
	eval := a.delivery.Evals[0]
	if eval.WaitUntil.After(eval.CreateTime) {
		return eval.WaitUntil, eval.Status == structs.EvalPending
	}
	return eval.CreateTime, eval.Status == structs.EvalPending
}

// Finish writes the outcome of a task that has run. If some of its plan no longer
// holds, it returns another attempt, to be run and finished in the same way.
func (e *Engine) Finish(t *Task) (retry *Task) {
	if t.panic != nil {
		e.config.Logger.Error("the scheduler panicked", "in", t.work.String(), "panic", t.panic.cause, "stack", string(t.panic.stack))
	}
	return t.work.finish(e, t.Err())
}

// panicError is a panic in the scheduler, which runs an embedder's plug-ins.
type panicError struct {
	cause any
	stack []byte
}

func (p *panicError) Error() string { return fmt.Sprintf("the scheduler panicked: %v", p.cause) }

// survive calls a function, and returns its panic or nil.
func survive(schedule func()) (failure *panicError) {
	defer func() {
		if cause := recover(); cause != nil {
			failure = &panicError{cause, debug.Stack()}
		}
	}()
	schedule()
	return nil
}
