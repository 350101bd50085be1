package check

import (
	"math"

	"github.com/drover-sched/drover/structs"
)

// This file is invariant 17.

func fellBack(a *alloc) bool {
	return a.Fallback != nil && a.Fallback.Verdict == structs.FallbackRestored
}

// works reports whether an allocation is available, or runs on what has proved good before.
func works(a *alloc) bool {
	proven := a.Health == structs.Healthy || a.Health == structs.HealthUnset && a.WasHealthy || fellBack(a)
	return a.Live() && a.Client == structs.ClientRunning && proven
}

// serves reports whether an allocation counts towards the group's budget.
func (g group) serves(a *alloc) bool {
	node := g.state.Node(a.NodeID)
	inTouch := node != nil && node.Status != structs.NodeDown && node.Status != structs.NodeDisconnected
	return inTouch && works(a) && !a.Canary && a.Job.CreateIndex == g.job.CreateIndex
}

// served returns the indexes that some allocation serves.
func (g group) served() map[int]bool {
	indexes := map[int]bool{}
	for _, a := range where(g.allocs, g.serves) {
		indexes[a.Index] = true
	}
	return indexes
}

func (g group) policy() structs.DisruptionPolicy {
	if g.spec == nil || g.spec.Disruption == nil {
		return structs.DisruptionPolicy{}
	}
	return *g.spec.Disruption
}

// floor returns how many slots the budget keeps served.
func (g group) floor() int {
	number := func(a *structs.Amount) int {
		if a.Percent {
			return int(math.Ceil(float64(a.Value*g.spec.Count) / 100))
		}
		return a.Value
	}
	switch p := g.policy(); {
	case p.MinAvailable != nil:
		return min(number(p.MinAvailable), g.spec.Count)
	case p.MaxUnavailable != nil:
		return max(g.spec.Count-number(p.MaxUnavailable), 0)
	}
	return 0
}

// atFloor reports whether the budget holds the group still.
func (g group) atFloor() bool {
	return g.floor() > 0 && !g.policy().Surge && len(g.served()) <= g.floor()
}

// disrupted reports whether an allocation was stopped for a cause that a budget limits.
func disrupted(a *alloc) bool {
	return a.Desired == structs.DesiredEvict || a.DesiredDescription == structs.StatusAllocMigrating || a.DesiredDescription == structs.StatusAllocUpdating
}

// checkBudget judges by the state that a plan commits to, whatever its scheduler saw.
func (c *Checker) checkBudget(s *step) {
	if len(s.stopped) == 0 || !s.wanted() {
		return
	}
	before, served := groupOf(s.Before, s.key, s.name), s.served()
	preempted := count(s.stopped, func(a *alloc) bool { return a.Override == structs.OverridePreemption })
	for _, a := range where(s.stopped, disrupted) {
		was := before.find(a.ID)
		dropped := some(before.rivals(was), func(r *alloc) bool { return before.serves(r) && s.stopReason(r.ID) == structs.StatusAllocNotNeeded })
		costly := before.serves(was) && !served[a.Index] && (!dropped || some(s.rivals(a), holds)) // A lower count closes the slot.
		switch {
		case a.Override != structs.OverrideNone:
			c.checkOverride(s, was, a, costly && len(served) < s.floor())
		case !costly:
		case was.Wish == structs.WishMigrate || was.Wish == structs.WishDrain: // Those that follow it may have used up the rest.
			if len(before.served()) <= s.floor() && count(before.rivals(was), before.serves) == 0 {
				c.failf(17, "%s was stopped beyond its budget, and that is not recorded", describe(a))
			}
		case len(served)+preempted < s.floor():
			c.failf(17, "%s was stopped, which leaves %d served, and the budget keeps %d", describe(a), len(served), s.floor())
		case s.policy().Surge && a.Desired != structs.DesiredEvict && s.stoppedFor(structs.StatusAllocGangBroken) == nil:
			c.failf(18, "%s was stopped before a replacement served", describe(a))
		}
	}
}

func (c *Checker) checkOverride(s *step, was, a *alloc, needed bool) {
	c.Tally["budget overridden by "+a.Override.String()]++
	var justified bool
	switch a.Override {
	case structs.OverridePreemption:
		justified = a.Desired == structs.DesiredEvict && !s.sparedAnother(a)
	case structs.OverrideForce:
		justified = was.Wish == structs.WishMigrate || was.Wish == structs.WishDrain
	default:
		justified = was.Wish == structs.WishDrain
	}
	if !needed || !justified {
		c.failf(17, "%s records an override by %s, with no need or no cause", describe(a), a.Override)
	}
}

// sparedAnother reports whether a victim's node still runs one that would have done as well, and has no budget.
func (s *step) sparedAnother(victim *alloc) bool {
	winner := s.find(victim.PreemptedBy())
	return s.Basis == s.Before && victim.Claims == nil && some(s.After.NodeAllocations(victim.NodeID), func(a *alloc) bool {
		return a.Live() && a.Job.Key() != winner.Job.Key() && a.Job.Priority <= winner.Job.Priority-10 &&
			a.Size.Max(victim.Size) == a.Size && groupOf(s.After, a.Job.Key(), a.Group).floor() == 0
	})
}
