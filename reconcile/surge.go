package reconcile

import (
	"maps"
	"slices"

	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/structs"
)

// In a surge the replacement holds the slot from the start, and takes its failures
// and retries as any holder would. The original is outgoing: it runs on under the
// same index until the holder serves, or is reinstated once there is no point in waiting.

// surges reports whether a live holder's replacement starts beside it. One that
// is not working is not worth keeping, and a slot has only one outgoing.
func (g *groupReconciler) surges(alloc *structs.Allocation) bool {
	return g.group.Surges() && !alloc.Canary && g.handing[alloc.Index] == nil &&
		(alloc.Serving() || alloc.Client == structs.ClientRunning && alloc.Health != structs.Unhealthy)
}

// mayDisrupt reports whether a live holder can be moved or updated now.
func (g *groupReconciler) mayDisrupt(alloc *structs.Allocation) bool {
	return g.surges(alloc) || g.budget.AllowsMove(alloc)
}

// succeed places a live holder's replacement: beside it in a surge, and otherwise in its stead.
func (g *groupReconciler) succeed(alloc *structs.Allocation, cause structs.Handover, s *slots) {
	place := Place{Index: alloc.Index, Previous: alloc, Planned: cause == structs.HandoverMigrating && g.eviction(alloc) == disruption.Stay}
	if g.surges(alloc) {
		place.Handover = cause
	} else {
		g.budget.Spend(alloc)
		place.Index, place.StopReason = g.inherit(alloc, s), cause.Reason()
	}
	g.placeIn(s, place)
}

// inherit keeps the index of a slot that has an outgoing, by which the two are paired.
func (g *groupReconciler) inherit(holder *structs.Allocation, s *slots) int {
	if !s.canary && g.handing[holder.Index] != nil {
		return holder.Index
	}
	return s.inherit(holder)
}

// settleSurges ends each surge that can end, and leaves the rest in handing.
func (g *groupReconciler) settleSurges(s *slots) {
	if g.outgoing == nil {
		return
	}
	holders := make(map[int]*structs.Allocation, len(s.holders))
	for _, alloc := range s.holders {
		holders[alloc.Index] = alloc
	}
	g.handing = map[int]*structs.Allocation{}
	for _, original := range g.outgoing {
		switch holder := holders[original.Index]; {
		case holder != nil && holder.Serving():
			g.stop(original, original.Handover.Reason(), structs.SlotClosed)
		case g.handing[original.Index] != nil: // It came back from a disconnection to find another in its place.
			g.drop(original, structs.StatusAllocNotNeeded)
		case holder != nil && g.worthAwaiting(holder, original):
			g.handing[original.Index] = original
		case holder != nil && soundness(holder) > soundness(original) && !original.Serving():
			g.stop(original, original.Handover.Reason(), structs.SlotClosed)
		default:
			g.reinstate(original, holder)
			holders[original.Index] = original
		}
	}
	s.holders = slices.SortedFunc(maps.Values(holders), byIndex)
}

// worthAwaiting reports whether a holder that does not serve yet should still replace the original.
func (g *groupReconciler) worthAwaiting(holder, original *structs.Allocation) bool {
	failed := g.deploys() && g.Deployment != nil && g.Deployment.Status == structs.DeploymentFailed
	if !g.group.Surges() || failed && g.outdated(original) && !g.outdated(holder) {
		return false
	}
	if original.Handover == structs.HandoverUpdating {
		return g.leaving(original) || !g.needsRestart(holder)
	}
	return g.leaving(original) || g.engineAnswersFor(original)
}

// engineAnswersFor reports whether an allocation's node is in a window where no owner has a say. A decline there
// calls off no surge: one that is for a failed replacement would then end, and have it retried with no delay.
func (g *groupReconciler) engineAnswersFor(alloc *structs.Allocation) bool {
	window := g.Nodes.Node(alloc.NodeID).Maintenance
	offer := g.Offers[window.Window]
	return window.Open && offer != nil && offer.Automatic
}

// reinstate gives a slot back to its original. The holder is nil if it has gone.
func (g *groupReconciler) reinstate(original, holder *structs.Allocation) {
	g.result.Reinstated = append(g.result.Reinstated, original)
	for _, standIn := range g.takeAway(original) {
		g.drop(standIn, structs.StatusAllocNotNeeded)
	}
	if holder != nil {
		g.drop(holder, structs.StatusAllocNotNeeded)
	}
}
