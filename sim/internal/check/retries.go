package check

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// attempt is one reschedule, as the checker saw it happen.
type attempt struct {
	time   time.Time
	policy structs.ReschedulePolicy
	streak int // how many came before it since the delays last began afresh
}

// allowance is what a policy says of an allocation that has failed or is unknown.
type allowance struct {
	allowed          bool
	earliest, latest time.Time // the same, unless the policy has changed along the way
	streak           int
}

func (c *Checker) allowanceOf(policy *structs.ReschedulePolicy, a *alloc) (next allowance) {
	if !policy.Enabled() {
		return next
	}
	past, since := c.lines[a.ID], a.FinishTime
	if !a.Finished() {
		since = a.UnknownTime
	}
	if len(past) > 0 && since.Sub(past[len(past)-1].time) <= policy.MaxDelay {
		next.streak = past[len(past)-1].streak + 1
	}
	if a.Wish == structs.WishRetry {
		return allowance{allowed: true, streak: next.streak}
	}
	next.allowed = policy.Unlimited || count(past, func(p attempt) bool { return since.Sub(p.time) < policy.Interval }) < policy.Attempts
	next.earliest = since.Add(delayAfter(policy, next.streak))
	next.latest = next.earliest
	if some(past, func(p attempt) bool { return p.policy != *policy }) {
		next.earliest, next.latest = since.Add(policy.Delay), since.Add(max(policy.Delay, policy.MaxDelay))
	}
	return next
}

func delayAfter(policy *structs.ReschedulePolicy, streak int) time.Duration {
	before, delay := time.Duration(0), policy.Delay
	for ; streak > 0 && policy.DelayFunction != structs.DelayConstant; streak-- {
		if policy.DelayFunction == structs.DelayExponential {
			before = delay
		}
		before, delay = delay, min(before+delay, policy.MaxDelay)
	}
	return delay
}

// checkRetries is invariant 6, but for retries that come late, which are missing allocations.
func (c *Checker) checkRetries(s *step) {
	for _, a := range s.placed {
		if a.Job.Type.PerNode() {
			continue
		}
		previous := s.basis.find(a.Previous)
		standsIn := previous != nil && previous.Live() && s.stopReason(previous.ID) == "" && !outgoing(s.find(previous.ID))
		newVersion := previous != nil && previous.Job.ModifyIndex != a.Job.ModifyIndex && s.stopReason(previous.ID) == structs.StatusAllocUpdating
		if standsIn || previous != nil && failedInPlace(previous) && !newVersion {
			c.checkRetry(s, a, previous)
		}
		for _, failed := range c.everyAlloc(s.group) {
			if failedInPlace(failed) && s.current(failed) && s.matters(failed) && slotOf(failed) == slotOf(a) && failed.FinishIndex <= s.Basis.Index() {
				c.failf(6, "%s takes the slot of the failed %s, and not as a retry", describe(a), describe(failed))
			}
		}
	}
}

func (c *Checker) checkRetry(s *step, a, previous *alloc) {
	policy := a.Job.Group(a.Group).Reschedule
	switch next := c.allowanceOf(policy, previous); {
	case previous.Live() && (previous.Client != structs.ClientUnknown || previous.DisconnectPolicy().NoReplace):
		c.failf(6, "%s stands in for %s, which is owed no stand-in", describe(a), describe(previous))
	case !next.allowed:
		c.failf(6, "%s is an attempt that the policy does not allow", describe(a))
	case s.PlannedAt.Before(next.earliest):
		c.failf(6, "%s came %s too soon", describe(a), next.earliest.Sub(s.PlannedAt))
	default:
		c.lines[a.ID] = append(slices.Clip(c.lines[previous.ID]), attempt{s.PlannedAt, *policy, next.streak})
	}
}

// owedRetry reports whether an allocation is to be rescheduled or given a stand-in, and by when.
func (c *Checker) owedRetry(g group, a *alloc) (by time.Time, owed bool) {
	away := holds(a) && a.Client == structs.ClientUnknown && !a.DisconnectPolicy().NoReplace
	if !g.wanted() || !g.matters(a) || !away && (!failedInPlace(a) || g.condemned(a)) {
		return by, false
	}
	policy := g.spec.Reschedule
	if g.frozen() {
		policy = a.Job.Group(a.Group).Reschedule
	}
	next := c.allowanceOf(policy, a)
	return next.latest, next.allowed
}
