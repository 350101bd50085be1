package reconcile

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/internal/retention"
	"github.com/drover-sched/drover/structs"
)

// groupReconciler holds what the two reconcilers share. Both begin by sorting
// a group's allocations, as sort.go describes, and end in the changes here.
type groupReconciler struct {
	Input
	groupAllocs
	sorted
	rollout

	result   *Result
	counts   structs.GroupChanges
	restarts map[uint64]bool              // by version; see needsRestart
	admitted map[*structs.Allocation]bool // already, by canariesFor

	lineage retention.Lineage
	budget  *disruption.Budget
	moves   map[*structs.Allocation]disruption.Departure // the holders that migrate has chosen
	handing map[int]*structs.Allocation                  // by index: the outgoing that run on
}

func (g *groupReconciler) reconcile() {
	g.budget = disruption.NewBudget(g.Job, g.group, g.allocs, g.Nodes.Node)
	g.lineage.Allocs = g.allocs
	g.sortAllocs()
	switch {
	case g.group == nil || g.group.Count == 0:
		for _, alloc := range slices.Concat(g.holders, g.away, g.outgoing) {
			g.drop(alloc, structs.StatusAllocNotNeeded)
		}
	case g.Job.Type.PerNode():
		g.reconcilePerNode()
	default:
		g.reconcileCount()
	}
}

func (g *groupReconciler) outdated(alloc *structs.Allocation) bool {
	return alloc.Job.ModifyIndex != g.Job.ModifyIndex
}

// needsRestart reports whether an allocation's tasks differ from the group's.
// The versions are compared once, however many allocations run them.
func (g *groupReconciler) needsRestart(alloc *structs.Allocation) bool {
	if !g.outdated(alloc) {
		return false
	}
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

func (g *groupReconciler) stop(alloc *structs.Allocation, reason string, slot structs.SlotFate) {
	g.result.Stops = append(g.result.Stops, Change{alloc, reason, slot})
	g.budget.Spend(alloc)
	if reason == structs.StatusAllocMigrating {
		g.counts.Migrate++
	} else {
		g.counts.Stop++
	}
}

// drop takes a holder's slot from it.
func (g *groupReconciler) drop(alloc *structs.Allocation, reason string) {
	if alloc.Desired == structs.DesiredRun {
		g.stop(alloc, reason, structs.SlotClosed)
	}
}

// keep leaves a holder as it is.
func (g *groupReconciler) keep(alloc *structs.Allocation) {
	g.counts.Ignore++
	if !g.outdated(alloc) && !alloc.Available() {
		g.unproven++
		g.heedHealth(alloc)
	}
}

// heedHealth halts the rollout if a holder of this version is unhealthy.
func (g *groupReconciler) heedHealth(alloc *structs.Allocation) {
	g.halted = g.halted || !g.outdated(alloc) && alloc.Health == structs.Unhealthy
}

func (g *groupReconciler) postpone(alloc *structs.Allocation, until time.Time, trigger structs.Trigger) {
	g.result.Postponed = append(g.result.Postponed, Postponed{alloc, until, trigger})
}

func (g *groupReconciler) updateInPlace(alloc *structs.Allocation) {
	g.result.Updates = append(g.result.Updates, Change{Alloc: alloc, Reason: structs.StatusAllocInPlace})
	g.counts.InPlace++
}

func (g *groupReconciler) place(p Place) {
	p.Job, p.Group = g.Job, g.group
	if p.VersionOf != nil {
		p.Job, p.Group = p.VersionOf.Job, p.VersionOf.Job.Group(g.group.Name)
	}
	g.result.Places = append(g.result.Places, p)
	switch {
	case p.Limit != nil: // Those are counted together.
	case p.Canary && p.Previous == nil:
		g.counts.Canary++
	case p.StopReason == structs.StatusAllocUpdating || p.Handover == structs.HandoverUpdating:
		g.counts.Destructive++
	case p.StopReason == structs.StatusAllocMigrating || p.Handover == structs.HandoverMigrating:
		g.counts.Migrate++
	case p.StopReason != "":
		g.counts.Place++
		g.counts.Stop++
	case p.Previous == nil || !p.Previous.Live() || p.Previous.Wish != structs.WishMigrate:
		g.counts.Place++ // A migration that was asked for was counted as it stopped.
	}
}
