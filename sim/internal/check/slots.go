package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// checkNames is invariant 1. An allocation comes to share a slot only by being
// placed or reinstated, or by a promotion, which checkSlots follows up.
func (c *Checker) checkNames(s *step) {
	for _, a := range slices.Concat(s.placed, s.reinstated) {
		for _, rival := range s.rivals(a) {
			if a.Live() && holds(rival) && s.plannedSlot(a) == s.plannedSlot(rival) {
				c.failf(1, "%s is live beside %s", describe(a), describe(rival))
			}
		}
	}
}

// plannedSlot is an allocation's slot before any promotion that the plan set off.
func (s *step) plannedSlot(a *alloc) slot { return slotOf(cmp.Or(s.Before.Allocation(a.ID), a)) }

// checkCount is invariant 2.
func (c *Checker) checkCount(s *step) {
	if len(s.placed) == 0 {
		return
	}
	if !s.wanted() {
		c.failf(2, "%s was placed, and its job wants none", describe(s.placed[0]))
		return
	}
	g := s.ruling()
	_, most := g.counts()
	canary := func(a *alloc) bool { return a.Canary && s.current(a) }
	regular := func(a *alloc) bool { return !a.Canary }
	holders := where(s.allocs, holds)
	if n := count(holders, canary); some(s.placed, canary) && n > g.canaries() {
		c.failf(2, "%s has %d canaries, and should have %d", s.group, n, g.canaries())
	}
	if n := count(holders, regular); !s.job.Type.PerNode() && some(s.placed, regular) && n > most {
		c.failf(2, "%s has %d allocations, and a count of %d", s.group, n, most)
	}
}

// checkRunsOnce is invariant 7, whose other half is in checkMissing.
func (c *Checker) checkRunsOnce(s *step) {
	for _, a := range s.placed {
		for _, done := range c.everyAlloc(s.group) {
			if succeeded(done) && s.current(done) && slotOf(done) == slotOf(a) && !outlivedNode(s.group, done) {
				c.failf(7, "%s was placed after %s succeeded", describe(a), describe(done))
			}
		}
	}
}

// everyAlloc includes those that garbage collection has forgotten.
func (c *Checker) everyAlloc(g group) []*alloc {
	return append(where(c.forgotten[g.key], func(a *alloc) bool { return a.Group == g.name }), g.allocs...)
}

// outlivedNode reports whether per-node work ended on a node that has since been forgotten.
func outlivedNode(g group, a *alloc) bool {
	node := g.state.Node(a.NodeID)
	return a.Job.Type.PerNode() && a.Finished() && (node == nil || node.CreateIndex > a.FinishIndex)
}

// checkScaleDown is the first half of invariant 9.
func (c *Checker) checkScaleDown(s *step) {
	if !s.wanted() || s.job.Type.PerNode() {
		return
	}
	for _, dropped := range s.stoppedFor(structs.StatusAllocNotNeeded) {
		if !s.basis.matters(dropped) || some(s.basis.rivals(dropped), claims) {
			continue
		}
		c.Tally["scale-down"]++
		for _, a := range s.basis.allocs {
			kept := s.find(a.ID) != nil && s.stopReason(a.ID) != structs.StatusAllocNotNeeded
			if kept && failedInPlace(a) && s.basis.matters(a) && a.Canary == dropped.Canary && !some(s.basis.rivals(a), claims) {
				c.failf(9, "%s was dropped, and the failed %s was not", describe(dropped), describe(a))
			}
		}
	}
}

// claims reports whether an allocation has some claim to its slot.
func claims(a *alloc) bool { return a.Live() || succeeded(a) }

// checkSurvivor is the part of invariant 13 that is about which one stays.
func (c *Checker) checkSurvivor(s *step) {
	working := func(a *alloc) bool {
		return succeeded(a) || a.Live() && a.Client != structs.ClientUnknown && a.Health != structs.Unhealthy
	}
	for _, loser := range slices.Concat(s.stoppedFor(structs.StatusAllocNotNeeded), s.stoppedFor(structs.StatusAllocReconnected)) {
		if !working(loser) || !s.basis.matters(loser) {
			continue
		}
		kept := where(s.basis.rivals(loser), func(a *alloc) bool {
			lost := s.stopReason(a.ID) == structs.StatusAllocNotNeeded || s.stopReason(a.ID) == structs.StatusAllocReconnected
			handedOver := outgoing(a) && s.stopReason(a.ID) != "" && s.find(a.ID).Handover != structs.HandoverNone
			return s.basis.matters(a) && (claims(a) || failedInPlace(a)) && !lost && !handedOver && s.stopReason(a.ID) != structs.StatusAllocLost
		})
		if kept != nil && !some(kept, working) && s.Basis == s.Before {
			c.failf(13, "%s was stopped in favour of %s, which does not work", describe(loser), describe(kept[0]))
		}
	}
}

// checkSlots is the rest of invariant 13.
func (c *Checker) checkSlots(g group, now time.Time) {
	for _, a := range g.allocs {
		node, unknown := g.state.Node(a.NodeID), a.Client == structs.ClientUnknown
		switch {
		case a.Finished():
		case node == nil || node.Status == structs.NodeDown || node.Status == structs.NodeDisconnected && !unknown:
			c.failf(13, "%s is %s, and its node is gone", describe(a), a.Client)
		case unknown && !now.Before(a.UnknownTime.Add(a.DisconnectPolicy().LostAfter)):
			c.failf(13, "%s is unknown after its disconnect window", describe(a))
		case unknown && node.Status == structs.NodeReady:
			c.failf(13, "%s is unknown on a node that is ready", describe(a))
		case a.Live() && !unknown && !outgoing(a):
			rivals := where(g.rivals(a), func(r *alloc) bool { return holds(r) || succeeded(r) && g.current(r) && !outlivedNode(g, r) })
			if rivals != nil {
				c.failf(13, "%s is still live beside %s", describe(a), describe(rivals[0]))
			}
		}
	}
}
