package reconcile

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// reconcileCount is the reconciler for service and batch jobs, whose slots are
// numbered from 0 up to the group's count.
func (g *groupReconciler) reconcileCount() {
	g.dropSurplus()
	names := newNameIndex(g.group.Count, g.holders)
	for _, alloc := range g.holders {
		g.tend(alloc, names)
	}
	g.fillVacancies(names)
}

// dropSurplus stops the holders above the count, and leaves the rest in name order.
func (g *groupReconciler) dropSurplus() {
	byName := func(a, b *structs.Allocation) int { return cmp.Compare(a.Index, b.Index) }
	if len(g.holders) > g.group.Count {
		slices.SortStableFunc(g.holders, func(a, b *structs.Allocation) int {
			return cmp.Or(cmp.Compare(expendability(a), expendability(b)), byName(a, b))
		})
		for _, alloc := range g.holders[g.group.Count:] {
			g.stop(alloc, structs.StatusAllocNotNeeded)
		}
		g.holders = g.holders[:g.group.Count]
	}
	slices.SortStableFunc(g.holders, byName)
}

// expendability is higher for an allocation that a smaller group misses less.
func expendability(alloc *structs.Allocation) int {
	switch {
	case alloc.Client == structs.ClientFailed:
		return 2
	case alloc.Health == structs.Unhealthy:
		return 1
	}
	return 0
}

// tend brings one holder up to date.
func (g *groupReconciler) tend(alloc *structs.Allocation, names *nameIndex) {
	failed := alloc.Client == structs.ClientFailed
	switch {
	case g.outdated(alloc) && g.needsRestart(alloc):
		g.replace(alloc, names)
	case failed:
		g.reschedule(alloc, names)
	case !g.outdated(alloc):
		g.counts.Ignore++
	case g.Nodes.Admit(g.group, alloc):
		g.updateInPlace(alloc)
	default:
		g.replace(alloc, names)
	}
}

func (g *groupReconciler) replace(alloc *structs.Allocation, names *nameIndex) {
	g.place(Place{Index: names.inherit(alloc), Previous: alloc, StopReason: structs.StatusAllocUpdating})
}

func (g *groupReconciler) reschedule(alloc *structs.Allocation, names *nameIndex) {
	retry, allowed := nextRetry(g.group.Reschedule, alloc)
	if allowed && !retry.due.After(g.Now) {
		g.place(Place{
			Index: names.inherit(alloc), Previous: alloc,
			StopReason: structs.StatusAllocRescheduled, Retries: retry.history(g.Now),
		})
		return
	}
	if allowed {
		g.result.Postponed = append(g.result.Postponed, Postponed{alloc, retry.due})
	}
	g.counts.Ignore++
}

// fillVacancies places an allocation for each slot without a holder.
func (g *groupReconciler) fillVacancies(names *nameIndex) {
	vacancies := g.group.Count - len(g.holders)
	latestLeaver := make(map[int]*structs.Allocation, len(g.leavers))
	for _, alloc := range g.leavers {
		latestLeaver[alloc.Index] = alloc
	}
	g.result.Places = slices.Grow(g.result.Places, vacancies)
	for range vacancies {
		index := names.next()
		g.place(Place{Index: index, Previous: latestLeaver[index]})
	}
}
