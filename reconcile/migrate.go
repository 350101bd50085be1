package reconcile

import (
	"slices"

	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/structs"
)

// departure says whether anything wants an allocation off its node.
func (g *groupReconciler) departure(alloc *structs.Allocation) disruption.Departure {
	switch d := g.eviction(alloc); {
	case d != disruption.Stay && g.Job.Gang: // Without room, the whole gang would have to stop.
		return disruption.IfRoom
	case d == disruption.Stay && alloc.Noted().MoveTo != "" && (alloc.Handover != structs.HandoverNone || g.MoveDue != nil && g.MoveDue(alloc)):
		return disruption.IfRoom
	default:
		return d
	}
}

// eviction is the departure that a drain or a maintenance window calls for.
func (g *groupReconciler) eviction(alloc *structs.Allocation) disruption.Departure {
	node := g.Nodes.Node(alloc.NodeID)
	switch {
	case node == nil:
		return disruption.Stay
	case g.Vacating[node.ID]:
		return disruption.IfRoom
	}
	return disruption.From(node, g.Job, alloc, g.Offers[node.Maintenance.Window])
}

func (g *groupReconciler) leaving(alloc *structs.Allocation) bool {
	return g.departure(alloc) != disruption.Stay
}

// yields reports whether the owner of run-once work has given it up for maintenance.
func (g *groupReconciler) yields(alloc *structs.Allocation) bool {
	if g.Offers == nil || !g.Job.Type.RunsOnce() || alloc.Client == structs.ClientUnknown {
		return false
	}
	node := g.Nodes.Node(alloc.NodeID)
	offer := g.Offers[node.Maintenance.Window]
	return disruption.Consents(node, g.Job, offer) && !offer.Automatic
}

// migrate moves a service's allocations off the nodes that they must leave, within
// its budget, and while no more than migrate.max_parallel of its slots are
// unavailable for any cause.
func (g *groupReconciler) migrate(runs ...*slots) {
	if g.group.Migrate == nil {
		return
	}
	movers, allowed := g.movers(runs)
	for _, alloc := range movers {
		if allowed > 0 && (g.Vacating != nil || g.mayDisrupt(alloc)) {
			g.move(alloc)
			allowed--
		}
	}
	if g.moves == nil {
		return
	}
	for _, s := range runs {
		surplus := len(s.holders) > s.size
		s.holders = slices.DeleteFunc(s.holders, func(alloc *structs.Allocation) bool {
			if g.moves[alloc] == disruption.Regardless {
				s.leavers = append(s.leavers, alloc)
				// With no replacement, the next of a surplus may go, or an outgoing may have its slot back.
				g.result.Unsettled = g.result.Unsettled || surplus || g.handing[alloc.Index] != nil
			}
			return g.moves[alloc] == disruption.Regardless
		})
	}
}

// movers returns the holders that are ready to leave, in order, and how many may.
//
// One that has no verdict yet waits for it. An unhealthy one goes first, and
// does not count until it has gone, as it would otherwise hold up its own move.
func (g *groupReconciler) movers(runs []*slots) (movers []*structs.Allocation, allowed int) {
	var healthy []*structs.Allocation
	allowed = g.group.Migrate.MaxParallel
	for _, s := range runs {
		allowed -= max(s.size, len(s.holders))
		for _, alloc := range s.holders {
			leaving := alloc.Live() && alloc.Client != structs.ClientUnknown && g.leaving(alloc)
			switch {
			case leaving && (alloc.Health == structs.Unhealthy || g.Vacating != nil):
				movers = append(movers, alloc)
			case !alloc.Serving() || alloc.Health == structs.HealthUnset:
				continue
			case leaving:
				healthy = append(healthy, alloc)
			}
			allowed++
		}
	}
	if g.Vacating != nil {
		return movers, len(movers)
	}
	return append(movers, healthy...), min(allowed, g.group.Migrate.MaxParallel)
}

// move stops a mover now, or leaves it in its slot for fill to relocate.
func (g *groupReconciler) move(alloc *structs.Allocation) {
	if g.moves == nil {
		g.moves = map[*structs.Allocation]disruption.Departure{}
	}
	switch {
	case g.surges(alloc):
		g.moves[alloc] = disruption.IfRoom
	case g.departure(alloc) == disruption.IfRoom:
		g.moves[alloc] = disruption.IfRoom
		g.budget.Spend(alloc)
	default:
		g.moves[alloc] = disruption.Regardless
		g.stop(alloc, structs.StatusAllocMigrating, structs.SlotVacated)
	}
}

// relocate replaces a mover if there is room. As there may be none, it also takes an update in place.
func (g *groupReconciler) relocate(alloc *structs.Allocation, s *slots) {
	g.heedHealth(alloc)
	if g.outdated(alloc) && !g.frozen() && g.updatesInPlace(alloc) {
		g.updateInPlace(alloc)
	}
	g.succeed(alloc, structs.HandoverMigrating, s)
}

// drainReason returns the reason for stopping what a drain can wait for no longer.
func drainReason(kind structs.JobType) string {
	if kind.PerNode() {
		return structs.StatusAllocNodeTainted
	}
	return structs.StatusAllocMigrating
}
