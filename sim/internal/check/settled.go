package check

import (
	"time"

	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// checkSettled is invariant 11. It uses a new table of nodes, so it also shows
// up any drift in the one that the engine keeps.
func (c *Checker) checkSettled(s *state.Snapshot, key structs.JobKey, groups []group, reserved *structs.Reservation, now time.Time) {
	for _, eval := range s.OpenEvaluations(key) {
		if eval.Status == structs.EvalPending && !eval.WaitUntil.After(now) {
			c.failf(11, "%s has an evaluation that is due, and is not run", key.ID)
		}
	}
	job := s.Job(key)
	if job != nil && job.IsParent() || some(groups, group.ignoresNewNodes) || some(s.JobAllocations(key), func(a *alloc) bool { return justExited(a, now) }) {
		return
	}
	in := scheduler.Gather(&s.View, key, job)
	in.Now, in.NewID = now, func() string { return "00000000-0000-0000-0000-000000000000" }
	if job != nil {
		admit(&in, s, reserved)
	}
	in.Offers = map[string]*structs.Offer{}
	for w := range s.Windows() {
		in.Offers[w.Name] = w.Offer(key)
	}
	if c.fleetIndex != s.Index() {
		c.fleet, c.fleetIndex = scheduler.NewFleet(s), s.Index()
	}
	result := c.fleet.Schedule(in)
	steps := result.Steps(c.fleet)
	if some(steps, func(step structs.Step) bool {
		return step.Action == structs.ActionEvict && some(s.NodeAllocations(s.Allocation(step.AllocID).NodeID), exiting)
	}) {
		return // Preemption may wait for those.
	}
	if steps != nil {
		c.failf(11, "one more evaluation would %s %s.%s[%d] on %s", steps[0].Action, steps[0].Job.ID, steps[0].Group, steps[0].Index, steps[0].NodeName)
	} else if !result.Plan.Empty() {
		c.failf(11, "one more evaluation of %s would reinstate an allocation or change the deployment", key.ID)
	}
}

// admit tells the scheduler what keeps a job from room that there is. Other checks judge each of these.
func admit(in *scheduler.Input, s *state.Snapshot, reserved *structs.Reservation) {
	in.Others, in.Allowance = &s.View, new(quotaLeft(s, in.Key.Namespace))
	if gated(s, in.Key) {
		in.Block = &scheduler.Block{}
	}
	if binds(reserved, in.Job) {
		in.Reservation = reserved
	}
}

func exiting(a *alloc) bool { return !a.Live() && !a.Finished() }

// Lingers reports whether some job is in one of the two waits that any
// evaluation may cut short: to replace what has just exited, or to preempt once others have.
func Lingers(s *state.Snapshot, now time.Time) bool {
	var anyExiting bool
	for _, a := range s.Allocations("", 0) {
		if anyExiting = anyExiting || exiting(a); justExited(a, now) {
			return true
		}
	}
	for job := range s.Jobs(structs.JobKey{}) {
		if anyExiting && len(s.Queued(job.Key())) > 0 && new(scheduler.Gather(&s.View, job.Key(), job)).Preempts() {
			return true
		}
	}
	return false
}
