package engine

import (
	"fmt"
	"time"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/plan"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// slowPlan is how long a plan may hold up all others before that is logged.
const slowPlan = time.Minute

// attempt is the work of making one plan for a delivery.
type attempt struct {
	delivery *eval_broker.Delivery
	rejected int // plans in a row of which nothing was accepted
	input    scheduler.Input
	result   *scheduler.Result // once it has run
}

func (e *Engine) newAttempt(d *eval_broker.Delivery, rejected int) *Task {
	a := &attempt{delivery: d, rejected: rejected, input: e.plannableInput(d.Job(), e.state.Job(d.Job()))}
	a.input.EvalID = d.Evals[0].ID
	e.takeTurn(&a.input, d)
	return e.newTask(a)
}

func (a *attempt) run(fleet *scheduler.Fleet) { a.result = fleet.Schedule(a.input) }

// finish verifies the plan, and writes what holds of it.
func (a *attempt) finish(e *Engine, failure error) (retry *Task) {
	if took := e.now.Sub(a.input.Now); took >= slowPlan {
		e.config.Logger.Warn("a plan was slow, and other jobs waited for it", "job", a.input.Key.ID, "took", took.Round(time.Second))
	}
	if failure != nil {
		e.nack(a.delivery, failure)
		return nil
	}
	verdict := plan.Verify(e.state, a.result.Plan)
	commands := e.commandsFor(verdict.Accepted)
	switch {
	case !verdict.Whole():
		e.config.Logger.Debug("plan rejected", "job", a.input.Key.ID, "changes", verdict.Rejected, "cause", verdict.Cause)
		return e.conflict(a, commands)
	case a.result.Unfinished:
		e.write(nil, commands...)
		e.broker.GiveBack(e.now, a.delivery)
	default:
		e.succeed(a, commands)
	}
	return nil
}

// commandsFor returns what carries out a verified plan, which the caller must then write.
func (e *Engine) commandsFor(accepted *structs.Plan) []state.Command {
	if accepted.Empty() {
		return nil
	}
	for _, o := range accepted.Overruled {
		e.config.Logger.Warn("an allocation is stopped beyond its disruption budget", "alloc", o.AllocID, "by", o.By.String())
	}
	e.noteSpending(accepted.Job)
	return append(volumeuse.UpdateClaims(e.state, accepted, e.config.IDs.New), state.ApplyPlan{Plan: accepted})
}

// conflict writes the part of a plan that held, and tries again unless too many in a row have made no headway.
func (e *Engine) conflict(a *attempt, planCommands []state.Command) (retry *Task) {
	d, rejected := a.delivery, a.rejected+1
	if planCommands != nil {
		e.write(nil, planCommands...)
		rejected = 0
	}
	if rejected >= scheduler.AttemptLimit(d.Evals[0].Type) {
		e.write(nil, e.round(d).Conflict()...)
		e.broker.Ack(d, nil)
		return nil
	}
	if e.broker.Yield(e.now, d) { // It has gone back in the queue, behind more important work.
		return nil
	}
	return e.newAttempt(d, rejected)
}

func (e *Engine) succeed(a *attempt, planCommands []state.Command) {
	e.write(nil, append(planCommands, e.round(a.delivery).Succeed(a.result)...)...)
	var demand eval_broker.Demand // A nil pointer would make it an interface that is not nil.
	if a.result.Demand != nil {
		demand = a.result.Demand
	}
	e.broker.Reserve(a.delivery, a.result.Reservation)
	e.broker.Ack(a.delivery, demand)
}

// nack has a delivery tried again, or fails it if it has reached its limit.
func (e *Engine) nack(d *eval_broker.Delivery, cause error) {
	if e.broker.Nack(e.now, d) {
		return
	}
	description := fmt.Sprintf("evaluation reached delivery limit (%d): %s", d.Attempt, cause)
	e.config.Logger.Error("evaluation failed", "job", d.Job().ID, "eval", d.Evals[0].ID, "cause", description)
	e.write(nil, e.round(d).Fail(description)...)
	e.broker.Ack(d, nil)
}

func (e *Engine) round(d *eval_broker.Delivery) scheduler.Round {
	return scheduler.Round{State: e.state, Evals: d.Evals, Now: e.now, NewID: e.config.IDs.New}
}

func (a *attempt) String() string { return fmt.Sprintf("plan of job %q", a.input.Key.ID) }
