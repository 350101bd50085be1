package scheduler

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

const (
	// conflictDelay is the longest that a job waits after its plans were rejected.
	conflictDelay = 5 * time.Second
	// failureDelay is how long it waits after its evaluation could not be run.
	failureDelay = time.Minute
)

// AttemptLimit returns how many plans in a row may be rejected for a type of job.
func AttemptLimit(kind structs.JobType) int {
	if kind.RunsOnce() {
		return 2
	}
	return 5
}

// Round ends the evaluations of one job that were delivered together. Each of its
// methods is one outcome, and returns the commands that record it. They leave the
// job with at most one blocked evaluation, and one delayed one for each trigger.
type Round struct {
	State *state.View           // as it is before the plan is applied
	Evals []*structs.Evaluation // the first leads, and does the work of the rest
	Now   time.Time             // from which delays are counted
	NewID func() string         // makes the IDs of the evaluations that follow
}

// Succeed ends a round whose plan was accepted whole.
func (r Round) Succeed(result *Result) []state.Command {
	e := r.begin()
	e.lead.Status, e.lead.Description, e.lead.Failures = structs.EvalComplete, "", result.Failures
	if d := result.Plan.Deployment; d != nil {
		e.lead.DeploymentID = d.ID
	}
	if result.Demand != nil {
		e.block(result)
	}
	if result.unsettled || result.unsettlesDeployment() {
		e.put = append(e.put, e.successor(structs.EvalPending, structs.TriggerDeployment, ""))
	}
	var followups []state.Command
	for _, kind := range followupKinds {
		followups = append(followups, e.followUp(kind, result.postponed)...)
	}
	return slices.Concat(e.finish(), followups, r.setQueued(result))
}

// Conflict ends a round whose plans were rejected up to the attempt limit.
func (r Round) Conflict() []state.Command {
	e := r.begin()
	e.lead.Status = structs.EvalFailed
	e.lead.Description = fmt.Sprintf("maximum attempts reached (%d)", AttemptLimit(e.lead.Type))
	blocked := e.successor(structs.EvalBlocked, structs.TriggerMaxPlans, structs.DescBlockedEvalMaxPlan)
	blocked.Cause, blocked.WaitUntil, e.lead.BlockedEval = structs.WaitConflict, r.Now.Add(conflictDelay), blocked.ID
	e.put = append(e.put, blocked)
	return e.finish()
}

// Fail ends a round that could not be run, and arranges another.
func (r Round) Fail(cause string) []state.Command {
	e := r.begin()
	e.lead.Status, e.lead.Description = structs.EvalFailed, cause
	retry := e.successor(structs.EvalPending, structs.TriggerFailedFollowup, "created to retry a failed evaluation")
	retry.WaitUntil, e.lead.NextEval = r.Now.Add(failureDelay), retry.ID
	e.put = append(e.put, retry)
	return e.finish()
}

// ending gathers the evaluations that a round changes.
type ending struct {
	Round
	lead  structs.Evaluation
	spare []*structs.Evaluation // canceled, unless a use is found for them
	put   []structs.Evaluation
}

func (r Round) begin() *ending {
	e := &ending{Round: r, lead: *r.Evals[0]}
	for _, eval := range r.State.OpenEvaluations(e.lead.Job) {
		// Any other came after the round began, for a change that it has not seen.
		waits := eval.Status == structs.EvalBlocked || !eval.WaitUntil.IsZero()
		if eval.ID != e.lead.ID && (waits || e.includes(eval)) {
			e.spare = append(e.spare, eval)
		}
	}
	return e
}

func (e *ending) includes(eval *structs.Evaluation) bool {
	return slices.ContainsFunc(e.Evals, func(other *structs.Evaluation) bool { return other.ID == eval.ID })
}

// reuse takes a spare evaluation that is already what is needed.
func (e *ending) reuse(suits func(*structs.Evaluation) bool) *structs.Evaluation {
	i := slices.IndexFunc(e.spare, suits)
	if i < 0 {
		return nil
	}
	eval := e.spare[i]
	e.spare = slices.Delete(e.spare, i, i+1)
	return eval
}

func (e *ending) successor(status structs.EvalStatus, trigger structs.Trigger, description string) structs.Evaluation {
	priority := e.lead.Priority
	if job := e.State.Job(e.lead.Job); job != nil {
		priority = job.Priority
	}
	return structs.Evaluation{
		ID: e.NewID(), Job: e.lead.Job, Type: e.lead.Type, Priority: priority,
		Status: status, TriggeredBy: trigger, Description: description, PreviousEval: e.lead.ID,
	}
}

// block keeps the job's blocked evaluation if it has one, and with it its place in
// the queue. The wait for room begins only once the job's gate is open.
func (e *ending) block(result *Result) {
	job := result.input.Job
	cause, description := result.wait()
	sameWait := func(eval *structs.Evaluation) bool {
		return eval.TriggeredBy == structs.TriggerQueuedAllocs && eval.CreateIndex > job.CreateIndex && eval.Cause.Gated() == cause.Gated()
	}
	if sameWait(e.Evals[0]) {
		e.lead.Status, e.lead.Cause, e.lead.Description = structs.EvalBlocked, cause, description
		return
	}
	var blocked structs.Evaluation
	if kept := e.reuse(sameWait); kept != nil {
		blocked = *kept
	} else {
		blocked = e.successor(structs.EvalBlocked, structs.TriggerQueuedAllocs, "")
	}
	blocked.Cause, blocked.Description, blocked.DeploymentID = cause, description, e.lead.DeploymentID
	blocked.Priority, blocked.Failures, e.lead.BlockedEval = job.Priority, result.Failures, blocked.ID
	e.put = append(e.put, blocked)
}

// followupKind is a reason to look at a job again at a set time.
type followupKind struct {
	trigger     structs.Trigger
	description string
	replaces    bool // so the allocations that wait for it name it
}

var followupKinds = []followupKind{
	{structs.TriggerReschedule, structs.DescReschedulingFollowupEval, true},
	{structs.TriggerAllocFailure, structs.DescReschedulingFollowupEval, true},
	{structs.TriggerDisconnectTimeout, structs.DescDisconnectTimeoutFollowupEval, false},
}

// followUp arranges an evaluation for the first thing of a kind that falls due.
// That one arranges the next.
func (e *ending) followUp(kind followupKind, all []reconcile.Postponed) []state.Command {
	postponed := slices.DeleteFunc(slices.Clone(all), func(p reconcile.Postponed) bool { return p.Trigger != kind.trigger })
	if len(postponed) == 0 {
		return nil
	}
	due := slices.MinFunc(postponed, func(a, b reconcile.Postponed) int { return a.Until.Compare(b.Until) }).Until
	followup := e.reuse(func(eval *structs.Evaluation) bool {
		return eval.TriggeredBy == kind.trigger && eval.WaitUntil.Equal(due) && !e.includes(eval)
	})
	if followup == nil {
		followup = new(e.successor(structs.EvalPending, kind.trigger, kind.description))
		followup.WaitUntil = due
		e.put = append(e.put, *followup)
	}
	mark := state.SetFollowup{EvalID: followup.ID}
	for _, p := range postponed {
		if kind.replaces && p.Until.Equal(due) && p.Alloc.Noted().FollowupEvalID != followup.ID {
			mark.IDs = append(mark.IDs, p.Alloc.ID)
		}
	}
	if mark.IDs == nil {
		return nil
	}
	return []state.Command{mark}
}

func (e *ending) finish() []state.Command {
	var evals []structs.Evaluation
	if !reflect.DeepEqual(&e.lead, e.Evals[0]) {
		evals = append(evals, e.lead)
	}
	for _, eval := range e.spare {
		canceled := *eval
		canceled.Status, canceled.Description = structs.EvalCanceled, "canceled after more recent eval was processed"
		evals = append(evals, canceled)
	}
	if evals = append(evals, e.put...); evals == nil {
		return nil
	}
	return []state.Command{state.PutEvals{Evals: evals}}
}

func (r Round) setQueued(result *Result) []state.Command {
	var queued map[string]int
	for group, failure := range result.Failures {
		if failure.Unplaced > 0 {
			if queued == nil {
				queued = map[string]int{}
			}
			queued[group] = failure.Unplaced
		}
	}
	if maps.Equal(queued, r.State.Queued(result.Plan.Job)) {
		return nil
	}
	return []state.Command{state.SetQueued{Job: result.Plan.Job, Queued: queued}}
}

// wait returns what the job's blocked evaluation waits for, and its description.
func (r *Result) wait() (structs.WaitCause, string) {
	if block := r.input.Block; block != nil {
		return block.Cause, block.Why
	}
	failures := func(is func(*structs.PlacementFailure) bool) *structs.PlacementFailure {
		for _, group := range slices.Sorted(maps.Keys(r.Failures)) {
			if is(r.Failures[group]) {
				return r.Failures[group]
			}
		}
		return nil
	}
	switch {
	case r.Demand.quota != nil && (len(r.Demand.unmet) == 0 || r.input.Job.Gang):
		return structs.WaitQuota, failures(func(f *structs.PlacementFailure) bool { return f.Held != "" && f.Held != heldByGang }).Held
	case failures(func(f *structs.PlacementFailure) bool { return f.Exhausted[reservedDimension] > 0 }) != nil:
		return structs.WaitReserved, structs.DescBlockedEvalReserved
	case r.input.Job.Gang:
		return structs.WaitGang, structs.DescBlockedEvalGang
	}
	return structs.WaitRoom, structs.DescBlockedEvalFailedPlacements
}
