package engine

import (
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/internal/maintenance"
	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/plan"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Task is one attempt to schedule one job, or one review of the maintenance offers.
// It uses the engine's one fleet, so
// a task must have run before the next is made.
type Task struct {
	fleet    *scheduler.Fleet
	input    scheduler.Input
	delivery *eval_broker.Delivery // nil in a dry run or a review
	rejected int                   // plans in a row of which nothing was accepted
	reviews  []*maintenance.Review

	result *scheduler.Result
	panic  any
	stack  []byte
}

// HasTask reports whether NextTask would return one.
func (e *Engine) HasTask() bool {
	return (e.broker.Deliverable() || e.reviewDue()) && !e.state.SchedulerConfig().PauseEvals
}

// NextTask returns the task of the first evaluation in the queue, or nil. Run
// it, and then pass it to Finish.
func (e *Engine) NextTask() *Task {
	if !e.HasTask() {
		return nil
	}
	if e.reviewDue() {
		return e.newReviewTask()
	}
	return e.attempt(e.broker.Dequeue(e.now), 0)
}

func (e *Engine) attempt(d *eval_broker.Delivery, rejected int) *Task {
	t := e.newTask(d.Job(), e.state.Job(d.Job()))
	t.delivery, t.rejected, t.input.EvalID = d, rejected, d.Evals[0].ID
	e.takeTurn(&t.input, d)
	return t
}

func (e *Engine) syncedFleet() *scheduler.Fleet {
	if len(e.staleNodes) > 0 {
		e.fleet.Sync(e.state, slices.Collect(maps.Keys(e.staleNodes)))
		e.staleNodes = make(map[string]struct{}, len(e.staleNodes)) // A cleared one would stay as slow as it was at its largest.
	}
	return e.fleet
}

func (e *Engine) newTask(key structs.JobKey, job *structs.Job) *Task {
	t := &Task{fleet: e.syncedFleet(), input: e.inputFor(key, job)}
	t.input.NewID = e.config.IDs.Fork().New
	return t
}

// inputFor returns all of a job's input but NewID.
func (e *Engine) inputFor(key structs.JobKey, job *structs.Job) scheduler.Input {
	in := scheduler.Gather(e.state, key, job)
	in.Now, in.Offers = e.now, e.offersTo(key)
	if in.NeedsOthers() { // A snapshot flushes the head state, which most evaluations can be spared.
		in.Others = &e.queue.Snapshot().View
	}
	e.admission(&in)
	return in
}

// Run makes the plan. It does not touch the engine, which may go on taking
// writes meanwhile. A panic fails the task, and no more.
func (t *Task) Run() {
	defer func() {
		if t.panic = recover(); t.panic != nil {
			t.stack = debug.Stack()
		}
	}()
	for _, review := range t.reviews {
		review.Run(t.fleet)
	}
	if t.input.NewID != nil {
		t.result = t.fleet.Schedule(t.input)
	}
}

// Err returns the panic that Run recovered from, or nil.
func (t *Task) Err() error {
	if t.panic == nil {
		return nil
	}
	return fmt.Errorf("the scheduler panicked: %v", t.panic)
}

// Finish verifies a task's plan, and writes what holds of it. If some does
// not, it returns another attempt, to be run and finished in the same way.
func (e *Engine) Finish(t *Task) (retry *Task) {
	d := t.delivery
	if d == nil {
		e.finishReviews(t.reviews)
		return nil
	}
	if !e.broker.Holds(d) {
		return nil
	}
	if t.panic != nil {
		e.logPanic(t)
		if !e.broker.Nack(e.now, d) {
			e.fail(d, t.Err().Error())
		}
		return nil
	}
	verdict := plan.Verify(e.state, t.result.Plan)
	var commands []state.Command
	if !verdict.Accepted.Empty() {
		commands = append(volumeuse.UpdateClaims(e.state, verdict.Accepted, e.config.IDs.New), state.ApplyPlan{Plan: verdict.Accepted})
		e.noteSpending(d.Job())
	}
	for _, o := range verdict.Accepted.Overruled {
		e.config.Logger.Warn("an allocation is stopped beyond its disruption budget", "alloc", o.AllocID, "by", o.By.String())
	}
	if verdict.Whole() && t.result.Unfinished {
		e.write(nil, commands...)
		e.broker.GiveBack(e.now, d)
		return nil
	}
	if verdict.Whole() {
		e.succeed(t, commands)
		return nil
	}
	e.config.Logger.Debug("plan rejected", "job", d.Job().ID, "changes", verdict.Rejected, "cause", verdict.Cause)
	if commands != nil {
		e.write(nil, commands...)
		return e.retry(d, 0)
	}
	if t.rejected+1 < scheduler.AttemptLimit(d.Evals[0].Type) {
		return e.retry(d, t.rejected+1)
	}
	e.write(nil, e.round(d).Conflict()...)
	e.broker.Ack(d, nil)
	return nil
}

// retry returns nil if the delivery has gone back in the queue, behind more important work.
func (e *Engine) retry(d *eval_broker.Delivery, rejected int) *Task {
	if e.broker.Yield(e.now, d) {
		return nil
	}
	return e.attempt(d, rejected)
}

func (e *Engine) succeed(t *Task, planCommands []state.Command) {
	e.write(nil, append(planCommands, e.round(t.delivery).Succeed(t.result)...)...)
	var demand eval_broker.Demand
	if t.result.Demand != nil {
		demand = t.result.Demand
	}
	e.broker.Reserve(t.delivery, t.result.Reservation)
	e.broker.Ack(t.delivery, demand)
}

// fail ends a delivery that has reached its limit.
func (e *Engine) fail(d *eval_broker.Delivery, cause string) {
	description := fmt.Sprintf("evaluation reached delivery limit (%d): %s", d.Attempt, cause)
	e.config.Logger.Error("evaluation failed", "job", d.Job().ID, "eval", d.Evals[0].ID, "cause", description)
	e.write(nil, e.round(d).Fail(description)...)
	e.broker.Ack(d, nil)
}

func (e *Engine) round(d *eval_broker.Delivery) scheduler.Round {
	return scheduler.Round{State: e.state, Evals: d.Evals, Now: e.now, NewID: e.config.IDs.New}
}

func (e *Engine) logPanic(t *Task) {
	e.config.Logger.Error("the scheduler panicked", "job", t.input.Key.ID, "panic", t.panic, "stack", string(t.stack))
}
