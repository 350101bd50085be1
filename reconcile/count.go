package reconcile

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/structs"
)

// reconcileCount is the reconciler for service and batch jobs, whose slots are
// numbered from 0 up to the group's count.
func (g *groupReconciler) reconcileCount() {
	regular, canaries := g.splitCanaries()
	g.settleContests(regular)
	g.settleContests(canaries)
	g.settleSurges(regular)
	if g.deploys() {
		g.joinDeployment(g.group.Count-g.deadSlots(regular), func() int { return g.canariesFor(regular) })
	}
	regular.size, canaries.size = g.group.Count, g.canaries
	if !g.unpromoted {
		g.dropSurplus(regular)
	} else if old := g.newestOutdated(regular.holders, regular.leavers); old != nil {
		regular.size = old.Job.Group(old.Group).Count
	}
	g.dropSurplus(canaries)
	g.migrate(regular, canaries)
	g.fill(regular)
	g.fill(canaries)
}

// deadSlots counts the slots that the deployment does not wait for.
func (g *groupReconciler) deadSlots(s *slots) (dead int) {
	for _, alloc := range s.holders {
		if g.dead(alloc) {
			dead++
		}
	}
	return max(0, dead-max(0, len(s.holders)-g.group.Count)) // The surplus is taken from those first.
}

// dead reports whether a holder failed in an older version, and this one gives it no new chance.
func (g *groupReconciler) dead(alloc *structs.Allocation) bool {
	if alloc.Client != structs.ClientFailed || !g.outdated(alloc) || g.needsRestart(alloc) {
		return false
	}
	_, allowed := nextRetry(g.group.Reschedule, alloc)
	return !allowed
}

// canariesFor returns 0 unless the version would replace something that is running.
func (g *groupReconciler) canariesFor(s *slots) int {
	replaced := func(a *structs.Allocation) bool {
		if !a.Live() || !g.outdated(a) {
			return false
		}
		g.admitted[a] = !g.needsRestart(a) && g.Nodes.Admit(g.group, a)
		return !g.admitted[a]
	}
	g.admitted = map[*structs.Allocation]bool{}
	if !slices.ContainsFunc(s.holders, replaced) {
		return 0
	}
	for _, alloc := range s.holders { // None is updated before promotion, so none crowds out another group's.
		if g.admitted[alloc] {
			g.Nodes.Retract(g.group, alloc)
		}
	}
	g.admitted = nil
	return g.group.Update.Canary
}

// dropSurplus stops the holders that there are no slots for, and those that they stand in for.
func (g *groupReconciler) dropSurplus(s *slots) {
	if len(s.holders) <= s.size {
		return
	}
	slices.SortStableFunc(s.holders, func(a, b *structs.Allocation) int {
		return cmp.Compare(g.expendability(a), g.expendability(b))
	})
	for _, alloc := range s.holders[s.size:] {
		for _, claimant := range append(g.takeAway(alloc), alloc) {
			g.drop(claimant, structs.StatusAllocNotNeeded)
		}
		if original := g.handing[alloc.Index]; original != nil && !s.canary {
			g.drop(original, structs.StatusAllocNotNeeded)
			delete(g.handing, alloc.Index)
		}
	}
	s.holders = s.holders[:s.size]
	slices.SortFunc(s.holders, byIndex)
}

// expendability is higher for an allocation that a smaller group misses less.
func (g *groupReconciler) expendability(alloc *structs.Allocation) int {
	switch {
	case alloc.Client == structs.ClientFailed && slices.ContainsFunc(g.away, sharesSlotWith(alloc)):
		return 5 // Its original may yet come back.
	case g.dead(alloc):
		return 7
	case alloc.Client == structs.ClientFailed:
		return 6
	case alloc.Health == structs.Unhealthy:
		return 4
	case alloc.Client == structs.ClientUnknown, g.budget.Unserved(alloc) && !g.Job.Type.RunsOnce():
		return 3
	case g.needsRestart(alloc):
		return 2
	case g.leaving(alloc):
		return 1
	}
	return 0
}

// fill brings the holders up to date as far as the rollout allows, and places
// an allocation in each empty slot.
func (g *groupReconciler) fill(s *slots) {
	s.reserve()
	empty := s.vacancies()
	var stale []*structs.Allocation
	for _, alloc := range s.holders {
		if g.moves[alloc] == disruption.IfRoom {
			g.relocate(alloc, s)
		} else if !g.tend(alloc, s) {
			stale = append(stale, alloc)
		}
	}
	g.result.Places = slices.Grow(g.result.Places, len(empty))
	for _, v := range empty {
		g.fillVacancy(v, s)
	}
	g.updateStale(stale, s)
}

// updateStale replaces as many live holders as the rollout and the budget allow.
func (g *groupReconciler) updateStale(stale []*structs.Allocation, s *slots) {
	allowed := g.allowance(len(stale))
	var kept []*structs.Allocation
	for _, alloc := range stale {
		if allowed > 0 && g.mayDisrupt(alloc) {
			g.succeed(alloc, structs.HandoverUpdating, s)
			allowed--
		} else {
			kept = append(kept, alloc)
		}
	}
	for _, alloc := range kept {
		g.holdBack(alloc, s)
	}
}

// tend deals with a holder, unless it is live and this version must replace it.
func (g *groupReconciler) tend(alloc *structs.Allocation, s *slots) (dealtWith bool) {
	switch unknown := alloc.Client == structs.ClientUnknown; {
	case alloc.Client == structs.ClientFailed && alloc.Desired == structs.DesiredRun:
		g.tendFailed(alloc, s)
	case !alloc.Live() || !g.outdated(alloc) || g.frozen():
		g.holdBack(alloc, s)
	case unknown && (!g.needsRestart(alloc) || alloc.DisconnectPolicy().NoReplace):
		g.holdBack(alloc, s)
	case g.updatesInPlace(alloc):
		g.updateInPlace(alloc)
	default:
		return false
	}
	return true
}

// updatesInPlace reports whether an outdated holder can take this version as it runs. If so, it must.
func (g *groupReconciler) updatesInPlace(alloc *structs.Allocation) bool {
	return g.admitted[alloc] || !g.needsRestart(alloc) && g.Nodes.Admit(g.group, alloc)
}

// tendFailed does not make new tasks wait out the delay of old ones that failed before they came.
func (g *groupReconciler) tendFailed(alloc *structs.Allocation, s *slots) {
	retry, allowed := nextRetry(g.reschedulePolicy(alloc), alloc)
	switch {
	case !g.frozen() && g.needsRestart(alloc) && (!allowed || alloc.FinishIndex < g.Job.ModifyIndex):
		g.succeed(alloc, structs.HandoverUpdating, s)
	case !allowed || g.condemned(alloc):
		g.keep(alloc)
	default:
		g.reschedule(retry, structs.StatusAllocRescheduled, s)
	}
}

// holdBack leaves a holder in its slot, unless it is unknown and due a stand-in.
func (g *groupReconciler) holdBack(alloc *structs.Allocation, s *slots) {
	if alloc.Live() && alloc.Client == structs.ClientUnknown && !alloc.DisconnectPolicy().NoReplace {
		if retry, allowed := nextRetry(g.reschedulePolicy(alloc), alloc); allowed {
			g.reschedule(retry, "", s)
			return
		}
	}
	g.keep(alloc)
}

func (g *groupReconciler) reschedulePolicy(alloc *structs.Allocation) *structs.ReschedulePolicy {
	if g.versionSource(alloc) != nil {
		return alloc.Job.Group(alloc.Group).Reschedule
	}
	return g.group.Reschedule
}

// reschedule places a retry if it is due. Without a stop reason it is a
// stand-in, which shares the original's name.
func (g *groupReconciler) reschedule(r retry, stopReason string, s *slots) {
	if r.due.After(g.Now) {
		g.postpone(r.failed, r.due, structs.TriggerReschedule)
		g.keep(r.failed)
		return
	}
	g.heedHealth(r.failed) // It stays, if its retry finds no room.
	index := r.failed.Index
	if stopReason != "" {
		index = g.inherit(r.failed, s)
	}
	g.placeIn(s, Place{Index: index, Previous: r.failed, StopReason: stopReason, Retries: r.history(g.Now)})
}

func (g *groupReconciler) fillVacancy(v vacancy, s *slots) {
	switch {
	case v.leaver == nil && (g.paused || g.unpromoted && !s.canary): // A new slot is this version's to fill.
	case v.leaver != nil && g.mayStillRun(v.leaver):
	default:
		g.placeIn(s, Place{Index: v.index, Previous: v.leaver})
	}
}

func (g *groupReconciler) placeIn(s *slots, p Place) {
	if p.Canary = s.canary; p.Previous != nil {
		p.VersionOf = g.versionSource(p.Previous)
	}
	g.place(p)
	g.unproven++
}
