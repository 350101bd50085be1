package scheduler

import (
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// A rebalance leaves each allocation the node that it is to move to. The move waits
// while others are still leaving that node, and is dropped once it is clear that it will not fit.

// moveDue reports whether an allocation's planned move can be settled now, one way or the other.
func (q *nodeQueries) moveDue(alloc *structs.Allocation) bool {
	slot, known := q.fleet.slots[alloc.Noted().MoveTo]
	if !known || !q.clearing(alloc.Noted().MoveTo) {
		return true
	}
	node := q.fleet.nodes[slot]
	return q.request(alloc.Job, alloc.Job.Group(alloc.Group), alloc.Index).fit(node, q.in.Reservation.On(node, q.fleet.usage[slot]), 0).lacks == ""
}

// clearing reports whether a node is about to gain room.
func (q *nodeQueries) clearing(nodeID string) bool {
	return slices.ContainsFunc(q.in.allocsOn(nodeID), func(a *structs.Allocation) bool {
		return !a.Finished() && (!a.Live() || a.Noted().MoveTo != "")
	})
}

// surging reports whether any of the job's allocations runs, or is about to, beside its replacement.
func (p *planner) surging() bool {
	return slices.ContainsFunc(p.Plan.Placements, func(placed structs.Placement) bool { return placed.Handover != structs.HandoverNone }) ||
		slices.ContainsFunc(p.input.Allocs, func(a *structs.Allocation) bool {
			return a.Live() && !p.stopped[a] && a.Handover != structs.HandoverNone
		})
}

// dropMove also has the job looked at again, since another may now move in this one's stead.
func (p *planner) dropMove(place reconcile.Place) {
	p.Plan.Unmoved, p.unsettled = append(p.Plan.Unmoved, place.Previous.ID), true
}
