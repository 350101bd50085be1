package reconcile

import "github.com/drover-sched/drover/structs"

// groupReconciler holds what the two reconcilers share. Both begin by sorting
// a group's allocations into three kinds:
//
//   - a holder fills one of the group's slots: it is live, or is batch work
//     that is done, or has failed and not been replaced;
//   - a leaver has given up its slot, and the next one placed there follows it;
//   - the rest are history.
type groupReconciler struct {
	Input
	groupAllocs
	result *Result
	counts structs.GroupChanges

	holders  []*structs.Allocation
	leavers  []*structs.Allocation
	restarts map[uint64]bool // by version; see needsRestart
}

func (g *groupReconciler) reconcile() {
	for _, alloc := range g.allocs {
		if alloc.Finished() {
			g.sortFinished(alloc)
		} else {
			g.sortUnfinished(alloc)
		}
	}
	switch {
	case g.group == nil || g.group.Count == 0:
		for _, alloc := range g.holders {
			g.stop(alloc, structs.StatusAllocNotNeeded)
		}
	case g.Job.Type.PerNode():
		g.reconcilePerNode()
	default:
		g.reconcileCount()
	}
}

func (g *groupReconciler) sortUnfinished(alloc *structs.Allocation) {
	switch node := g.Nodes.Node(alloc.NodeID); {
	case node == nil || node.Status == structs.NodeDown:
		g.stop(alloc, structs.StatusAllocLost)
		g.leave(alloc)
	case alloc.Desired != structs.DesiredRun:
		g.sortStopped(alloc)
	case !g.fromThisRun(alloc):
		g.stop(alloc, structs.StatusAllocNotNeeded)
	case alloc.Wish == structs.WishMigrate:
		g.stop(alloc, structs.StatusAllocMigrating)
		g.leave(alloc)
	default:
		g.holders = append(g.holders, alloc)
	}
}

func (g *groupReconciler) sortFinished(alloc *structs.Allocation) {
	switch {
	case alloc.Desired != structs.DesiredRun || g.supersededBatch(alloc):
		g.sortStopped(alloc)
	case alloc.Next != "" || !g.fromThisRun(alloc):
	case g.Job.Type.RunsOnce(), g.Job.Type == structs.JobTypeService && alloc.Client == structs.ClientFailed:
		g.holders = append(g.holders, alloc)
	default: // It was meant to keep running, and has no policy to wait for.
		g.leave(alloc)
	}
}

// sortStopped handles an allocation that an earlier evaluation has dealt with.
func (g *groupReconciler) sortStopped(alloc *structs.Allocation) {
	switch {
	case g.supersededBatch(alloc):
		g.counts.Ignore++
	case alloc.DesiredDescription == structs.StatusAllocLost, alloc.DesiredDescription == structs.StatusAllocMigrating:
		g.leave(alloc)
	}
}

func (g *groupReconciler) leave(alloc *structs.Allocation) {
	if alloc.Next == "" && g.fromThisRun(alloc) {
		g.leavers = append(g.leavers, alloc)
	}
}

// fromThisRun reports whether the job has been neither stopped nor purged
// since it placed the allocation.
func (g *groupReconciler) fromThisRun(alloc *structs.Allocation) bool {
	return g.Job != nil && !g.Job.Stop &&
		alloc.Job.CreateIndex == g.Job.CreateIndex && alloc.Job.Version >= g.Job.StartVersion
}

// supersededBatch reports whether an allocation belongs to an older version of
// a batch job, whose outcome says nothing about this one.
func (g *groupReconciler) supersededBatch(alloc *structs.Allocation) bool {
	return g.group != nil && g.Job.Type == structs.JobTypeBatch && g.outdated(alloc)
}

func (g *groupReconciler) outdated(alloc *structs.Allocation) bool {
	return alloc.Job.ModifyIndex != g.Job.ModifyIndex
}

// needsRestart reports whether an allocation's tasks differ from the group's.
// The versions are compared once, however many allocations run them.
func (g *groupReconciler) needsRestart(alloc *structs.Allocation) bool {
	needed, known := g.restarts[alloc.Job.Version]
	if !known {
		if g.restarts == nil {
			g.restarts = map[uint64]bool{}
		}
		needed = tasksDiffer(alloc.Job, alloc.Job.Group(alloc.Group), g.Job, g.group)
		g.restarts[alloc.Job.Version] = needed
	}
	return needed
}

func (g *groupReconciler) stop(alloc *structs.Allocation, reason string) {
	g.result.Stops = append(g.result.Stops, Change{alloc, reason})
	if reason == structs.StatusAllocMigrating {
		g.counts.Migrate++
	} else {
		g.counts.Stop++
	}
}

func (g *groupReconciler) updateInPlace(alloc *structs.Allocation) {
	g.result.Updates = append(g.result.Updates, Change{alloc, structs.StatusAllocInPlace})
	g.counts.InPlace++
}

func (g *groupReconciler) place(p Place) {
	p.Group = g.group
	g.result.Places = append(g.result.Places, p)
	switch {
	case p.StopReason == structs.StatusAllocUpdating:
		g.counts.Destructive++
	case p.StopReason != "":
		g.counts.Place++
		g.counts.Stop++
	case p.Previous == nil || !p.Previous.Live() || p.Previous.Wish != structs.WishMigrate:
		g.counts.Place++ // A migration was counted as it stopped.
	}
}
