package reconcile

import (
	"slices"

	"github.com/drover-sched/drover/internal/match"
	"github.com/drover-sched/drover/structs"
)

// reconcilePerNode is the reconciler for system and sysbatch jobs, whose slots
// are the nodes that suit the group.
func (g *groupReconciler) reconcilePerNode() {
	vacated := make(map[string]Place, len(g.leavers))
	for _, alloc := range g.leavers {
		vacated[alloc.NodeID] = Place{Previous: alloc}
	}
	held := make(map[string]bool, len(g.holders))
	for _, alloc := range g.holders {
		switch {
		case !alloc.Finished():
			held[alloc.NodeID] = true
			g.tendOnNode(alloc)
		case g.outdated(alloc) && g.needsRestart(alloc): // Its work was not this version's.
			vacated[alloc.NodeID] = Place{Previous: alloc, StopReason: structs.StatusAllocUpdating}
		default:
			held[alloc.NodeID] = true
			g.counts.Ignore++
		}
	}
	for node := range g.Nodes.Suiting(g.group) {
		if !held[node.ID] {
			p := vacated[node.ID]
			p.Node = node
			g.place(p)
		}
	}
}

// tendOnNode brings one live holder up to date. Constraints are checked
// only against a new version: a node that drifts keeps what it runs.
func (g *groupReconciler) tendOnNode(alloc *structs.Allocation) {
	switch node := g.Nodes.Node(alloc.NodeID); {
	case !g.outdated(alloc):
		g.counts.Ignore++
	case !InScope(g.Job, node):
		g.stop(alloc, structs.StatusAllocNotNeeded)
	case !g.Nodes.Admit(g.group, alloc):
		g.stop(alloc, structs.StatusAllocUpdating)
	case !g.needsRestart(alloc):
		g.updateInPlace(alloc)
	case node.Schedulable():
		g.place(Place{Node: node, Previous: alloc, StopReason: structs.StatusAllocUpdating})
	default: // The old version serves until the node takes placements again.
		g.counts.Ignore++
	}
}

// InScope reports whether a node is in a job's pool and in one of its datacenters.
func InScope(job *structs.Job, node *structs.Node) bool {
	return (job.NodePool == structs.AllNodePools || job.NodePool == node.Pool) &&
		slices.ContainsFunc(job.Datacenters, func(pattern string) bool { return match.Glob(pattern, node.Datacenter) })
}
