package check

import "github.com/drover-sched/drover/structs"

// This file is invariant 18, but for what checkBudget finds.

// outgoing reports whether an allocation runs on while its replacement starts.
func outgoing(a *alloc) bool { return a.Live() && a.Handover != structs.HandoverNone }

// surged returns, as the scheduler saw them, the originals of the surges that began for a cause.
func (s *step) surged(cause structs.Handover) (originals []*alloc) {
	for _, a := range s.placed {
		if original := s.find(a.Previous); original != nil && outgoing(original) && original.Handover == cause {
			originals = append(originals, s.basis.find(a.Previous))
		}
	}
	return originals
}

// displaced is stoppedFor, but has the original of a surge as that begins and not as it ends.
func (s *step) displaced(cause structs.Handover) []*alloc {
	stopped := where(s.stoppedFor(cause.Reason()), func(a *alloc) bool { return s.find(a.ID).Handover == structs.HandoverNone })
	return append(stopped, s.surged(cause)...)
}

func (c *Checker) checkSurgeStart(s *step) {
	for _, a := range append(s.surged(structs.HandoverMigrating), s.surged(structs.HandoverUpdating)...) {
		c.Tally["surge"]++
		known := func(rival *alloc) bool {
			return outgoing(rival) && s.basis.find(rival.ID).Client != structs.ClientUnknown
		}
		switch next := s.find(s.find(a.ID).Next); {
		case !s.policy().Surge || next.Index != a.Index || a.Canary:
			c.failf(18, "%s runs on beside %s, and is owed no surge", describe(a), describe(next))
		case some(s.rivals(a), known):
			c.failf(18, "%s is the second outgoing of its slot", describe(a))
		}
	}
	c.note("surge given up", count(s.reinstated, func(a *alloc) bool { return outgoing(s.Before.Allocation(a.ID)) }))
}

// checkSurgeGoesOn checks that each outgoing has a replacement to wait for.
func (c *Checker) checkSurgeGoesOn(g group) {
	known := func(a *alloc) bool { return outgoing(a) && a.Client != structs.ClientUnknown }
	for _, a := range where(g.allocs, known) {
		awaited := func(r *alloc) bool { return holds(r) && !works(r) || failedInPlace(r) || exitedUnasked(r) }
		switch rivals := g.rivals(a); {
		case some(rivals, known):
			c.failf(18, "%s is one of two outgoing in its slot", describe(a))
		case !some(rivals, awaited) || !g.policy().Surge:
			c.failf(18, "%s is outgoing, with nothing to wait for", describe(a))
		}
	}
}
