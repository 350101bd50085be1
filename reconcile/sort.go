package reconcile

import (
	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/internal/retention"
	"github.com/drover-sched/drover/structs"
)

// sorted is the allocations of a group that still matter, each list oldest
// first. The rest are history.
type sorted struct {
	// A holder fills one of the group's slots. It is live, or is run-once work
	// that is done or abandoned, or has failed and not been replaced.
	holders []*structs.Allocation
	// A leaver has given up its slot, and the next one placed there follows it.
	leavers []*structs.Allocation
	// These are unknown, and have stand-ins in their slots.
	away []*structs.Allocation
	// These run on while their replacements start; see surge.go.
	outgoing []*structs.Allocation
}

// sortAllocs also stops what must stop whatever the group's other allocations do.
func (g *groupReconciler) sortAllocs() {
	for _, alloc := range g.allocs {
		switch {
		case !alloc.Finished():
			g.sortUnfinished(alloc)
		case retention.OutlivedNode(alloc, g.Nodes.Node(alloc.NodeID)):
		case alloc.Desired != structs.DesiredRun:
			g.sortStopped(alloc)
		default:
			g.sortEnded(alloc)
		}
	}
}

func (g *groupReconciler) sortUnfinished(alloc *structs.Allocation) {
	switch {
	case g.checkLost(alloc):
		g.sortLost(alloc)
	case alloc.Desired != structs.DesiredRun:
		g.sortStopped(alloc)
	case !g.belongs(alloc):
		g.drop(alloc, structs.StatusAllocNotNeeded)
	case alloc.Wish == structs.WishMigrate || g.yields(alloc):
		g.vacate(alloc, structs.StatusAllocMigrating)
	case alloc.Wish == structs.WishDrain:
		g.cutShort(alloc, drainReason(g.Job.Type))
	case g.overran(alloc):
		g.cutShort(alloc, structs.StatusAllocOverran)
	case alloc.Client == structs.ClientUnknown && alloc.Next != "":
		g.away = append(g.away, alloc)
	case alloc.Handover != structs.HandoverNone:
		g.outgoing = append(g.outgoing, alloc)
	default:
		g.holders = append(g.holders, alloc)
	}
}

// sortEnded handles an allocation that has finished of its own accord.
func (g *groupReconciler) sortEnded(alloc *structs.Allocation) {
	switch kind := alloc.Job.Type; {
	case g.supersededBatch(alloc):
		g.counts.Ignore++
	case !g.belongs(alloc), alloc.Next != "" && !succeeded(alloc):
	case kind.RunsOnce(), kind == structs.JobTypeService && alloc.Client == structs.ClientFailed:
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
	case alloc.Slot == structs.SlotVacated:
		g.leave(alloc)
	case alloc.Slot == structs.SlotAbandoned && alloc.Next == "" && g.belongs(alloc):
		g.holders = append(g.holders, alloc)
	}
}

func (g *groupReconciler) sortLost(alloc *structs.Allocation) {
	if alloc.Desired == structs.DesiredRun {
		g.vacate(alloc, structs.StatusAllocLost)
		return
	}
	g.stop(alloc, structs.StatusAllocLost, alloc.Slot)
	g.sortStopped(alloc)
}

// vacate stops an allocation that is owed a replacement.
func (g *groupReconciler) vacate(alloc *structs.Allocation, reason string) {
	g.stop(alloc, reason, structs.SlotVacated)
	g.leave(alloc)
}

func (g *groupReconciler) leave(alloc *structs.Allocation) {
	if alloc.Next == "" && g.belongs(alloc) {
		g.leavers = append(g.leavers, alloc)
	}
}

// cutShort is vacate, except that run-once work is abandoned.
func (g *groupReconciler) cutShort(alloc *structs.Allocation, reason string) {
	if !g.Job.Type.RunsOnce() {
		g.vacate(alloc, reason)
		return
	}
	g.stop(alloc, reason, structs.SlotAbandoned)
	stopped := *alloc
	stopped.Desired, stopped.Slot = structs.DesiredStop, structs.SlotAbandoned
	g.sortStopped(&stopped)
}

// belongs reports whether an allocation has a claim on a slot. It has none once
// its job has been stopped or purged, nor as a spare canary of a rollout that has ended.
func (g *groupReconciler) belongs(alloc *structs.Allocation) bool {
	if !retention.FromThisRun(g.Job, alloc) {
		return false
	}
	return !alloc.Canary || g.Job.Type.PerNode() || !g.outdated(alloc) && g.Deployment.Active()
}

// supersededBatch reports whether an allocation belongs to an older version of
// a batch job, whose outcome says nothing about this one.
func (g *groupReconciler) supersededBatch(alloc *structs.Allocation) bool {
	return g.group != nil && g.Job.Type == structs.JobTypeBatch && g.outdated(alloc)
}

// succeeded reports whether an allocation is run-once work that is done.
func succeeded(alloc *structs.Allocation) bool {
	return alloc.Job.Type.RunsOnce() && alloc.Desired == structs.DesiredRun && alloc.Client == structs.ClientComplete
}

// overran spares an unknown allocation, which may have finished in time.
func (g *groupReconciler) overran(alloc *structs.Allocation) bool {
	until := disruption.RunsUntil(alloc)
	return !until.IsZero() && !until.After(g.Now) && alloc.Client != structs.ClientUnknown
}
