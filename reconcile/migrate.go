package reconcile

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// migrate moves a service's allocations off draining nodes, while no more than
// migrate.max_parallel of its slots are unavailable for any cause.
//
// One that has no verdict yet waits for it. An unhealthy one goes first, and
// does not count until it has gone, as it would otherwise hold up its own move.
func (g *groupReconciler) migrate(runs ...*slots) {
	if g.group.Migrate == nil {
		return
	}
	var unhealthy, healthy []*structs.Allocation
	budget := g.group.Migrate.MaxParallel
	for _, s := range runs {
		budget -= s.size
		for _, alloc := range s.holders {
			leaving := alloc.Live() && alloc.Client != structs.ClientUnknown && g.Nodes.Node(alloc.NodeID).Draining()
			switch {
			case leaving && alloc.Health == structs.Unhealthy:
				unhealthy = append(unhealthy, alloc)
			case !alloc.Available():
				continue
			case leaving:
				healthy = append(healthy, alloc)
			}
			budget++
		}
	}
	movers := append(unhealthy, healthy...)
	g.move(movers[:max(0, min(len(movers), budget, g.group.Migrate.MaxParallel))], runs)
}

func (g *groupReconciler) move(movers []*structs.Allocation, runs []*slots) {
	if len(movers) == 0 {
		return
	}
	moves := make(map[*structs.Allocation]bool, len(movers))
	for _, alloc := range movers {
		moves[alloc] = true
		g.stop(alloc, structs.StatusAllocMigrating, structs.SlotVacated)
	}
	for _, s := range runs {
		s.holders = slices.DeleteFunc(s.holders, func(alloc *structs.Allocation) bool {
			if moves[alloc] {
				s.leavers = append(s.leavers, alloc)
			}
			return moves[alloc]
		})
	}
}

// drainReason returns the reason for stopping what a drain can wait for no longer.
func drainReason(kind structs.JobType) string {
	if kind.PerNode() {
		return structs.StatusAllocNodeTainted
	}
	return structs.StatusAllocMigrating
}
