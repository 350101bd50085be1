package check

import (
	"time"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is the part of invariant 19 that is about machines and moves.

// firstWindow returns the one of a node's windows that starts first, or nil.
func firstWindow(s *state.Snapshot, nodeID string) (first *structs.Window) {
	for w := range s.Windows() {
		if w.Machine(nodeID) != nil && (first == nil || w.Start.Before(first.Start)) {
			first = w
		}
	}
	return first
}

func started(w *structs.Window, now time.Time) bool { return w != nil && !now.Before(w.Start) }

func forced(w *structs.Window, now time.Time) bool {
	return w != nil && w.ForceAfter > 0 && !now.Before(w.Start.Add(w.ForceAfter))
}

// consent returns the offer that an allocation's job has accepted in a window that has started on its node, or nil.
func consent(s *state.Snapshot, a *alloc, now time.Time) *structs.Offer {
	if w := firstWindow(s, a.NodeID); started(w, now) {
		if offer := w.Offer(a.Job.Key()); offer != nil && offer.Status == structs.OfferAccept && offer.JobIndex == a.Job.CreateIndex {
			return offer
		}
	}
	return nil
}

// checkConsent checks the moves that no drain, request or deadline accounts for.
func (c *Checker) checkConsent(s *step) {
	for _, a := range s.displaced(structs.HandoverMigrating) {
		if a.Wish == structs.WishMigrate || a.Wish == structs.WishDrain || s.Basis.Node(a.NodeID).Draining() || s.followsPlan(a) {
			continue
		}
		c.Tally["move for a window"]++
		node, after := s.Before.Node(a.NodeID), s.find(a.ID)
		withdrawn := node != nil && !node.Draining() && started(firstWindow(s.Before, node.ID), s.Now) && consent(s.Before, a, s.Now) == nil
		switch offer := consent(s.Basis, a, s.PlannedAt); {
		case offer == nil || withdrawn && !after.Live() && s.Before.Allocation(a.ID).Wish == structs.WishNone:
			c.failf(19, "%s was moved without consent", describe(a))
		case offer.Automatic && (s.policy().Consent == structs.ConsentManual || a.Job.Type.RunsOnce()):
			c.failf(19, "%s was moved without its owner's consent", describe(a))
		case offer.Automatic && !some(s.placed, func(next *alloc) bool { return next.Previous == a.ID }):
			c.failf(19, "%s was stopped on the engine's consent, with no replacement", describe(a))
		}
	}
}

func holdsUpSystem(a *alloc) bool { return !a.Finished() && a.Job.Type != structs.JobTypeSystem }

// checkOverdue checks that a drain or a window gives up waiting only at its time, or for system work that is last.
func (c *Checker) checkOverdue(s *step) {
	for _, a := range s.allocs {
		if a.Wish != structs.WishDrain || s.Before.Allocation(a.ID).Wish == a.Wish {
			continue
		}
		node, w := s.After.Node(a.NodeID), firstWindow(s.After, a.NodeID)
		due := forced(w, s.Now) || node != nil && node.Drain != nil && pastDeadline(node.Drain, s.Now)
		if !due && (a.Job.Type != structs.JobTypeSystem || some(s.After.NodeAllocations(a.NodeID), holdsUpSystem)) {
			c.failf(19, "%s is forced off its node too soon", describe(a))
		}
	}
}

// checkMark checks that a node is closed by its first window once that starts, and by nothing that has ended.
func (c *Checker) checkMark(s *state.Snapshot, node *structs.Node, now time.Time) {
	var want structs.NodeMaintenance
	if w := firstWindow(s, node.ID); w != nil {
		want = structs.NodeMaintenance{Window: w.Name, Open: started(w, now)}
	}
	if node.Maintenance != want {
		c.failf(19, "%s is marked %+v, and by the windows %+v", node.Name, node.Maintenance, want)
	}
}

func (c *Checker) checkMachines(s *state.Snapshot, w *structs.Window, now time.Time) {
	if w.Duration > 0 && !now.Before(w.Start.Add(w.Duration)) {
		c.failf(19, "window %s has outlived its end", w.Name)
	}
	for _, machine := range w.Machines {
		allocs, mode := s.NodeAllocations(machine.NodeID), structs.MachineDraining
		if !started(w, now) {
			mode = structs.MachineScheduled
		} else if count(allocs, (*alloc).Finished) == len(allocs) {
			mode = structs.MachineDown
		}
		if c.Tally["machine "+string(mode)]++; machine.Mode != mode {
			c.failf(19, "%s is %s in window %s, and by its records %s", machine.NodeName, machine.Mode, w.Name, mode)
		}
		spared := func(a *alloc) bool { return a.Live() && a.Wish != structs.WishDrain && a.Wish != structs.WishMigrate }
		if (forced(w, now) || started(w, now) && !some(allocs, holdsUpSystem)) && some(allocs, spared) {
			c.failf(19, "window %s has nothing to wait for on %s, and lets work run there", w.Name, machine.NodeName)
		}
	}
}
