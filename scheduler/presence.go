package scheduler

import (
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// presence is a live allocation coming to a node (by 1) or leaving it (by -1).
type presence struct {
	slot, by int
	outdated bool // it runs a version before the planned one
	moving   bool // this plan would move it, so it counts towards no spread
}

// locateStaying notes where the allocations are that the plan does not stop, for
// the distinct constraints, the spreads and the anti-affinity of each group.
func (p *planner) locateStaying(wanted reconcile.Result) {
	p.censuses, p.presences = map[*structs.Job]*census{}, map[string][]presence{}
	stays := func(a *structs.Allocation) bool { return a.Live() && !p.stopped[a] }
	for i := range wanted.Places {
		place := &wanted.Places[i]
		if place.Handover == structs.HandoverMigrating || place.StopReason == structs.StatusAllocMigrating {
			p.noteMover(place.Previous)
		}
		if p.censuses[place.Job] == nil {
			p.censuses[place.Job] = newCensus(place.Job).count(p.fleet, p.input.Allocs, stays).count(p.fleet, wanted.Done, always)
		}
	}
	if p.input.Job.Type.PerNode() { // Its nodes are given, so none is ranked.
		return
	}
	updated := allocSet(wanted.Updates)
	for _, alloc := range p.input.Allocs {
		if slot, known := p.fleet.slots[alloc.NodeID]; known && stays(alloc) {
			p.presences[alloc.Group] = append(p.presences[alloc.Group], presence{slot, 1, p.outdated(alloc.Job) && !updated[alloc], p.moving(alloc)})
		}
	}
}

func (p *planner) noteMover(alloc *structs.Allocation) {
	if p.movers == nil {
		p.movers = map[*structs.Allocation]bool{}
	}
	p.movers[alloc] = true
}

func (p *planner) moving(alloc *structs.Allocation) bool {
	return p.movers[alloc] || alloc.Handover == structs.HandoverMigrating
}

func (p *planner) outdated(job *structs.Job) bool { return job.ModifyIndex != p.Plan.JobIndex }

func (p *planner) distinct(place reconcile.Place) tallies {
	return p.censuses[place.Job].of(place.Group.Name)
}

// occupy takes an allocation off its node (by -1) or puts it back (by 1).
func (p *planner) occupy(alloc *structs.Allocation, by int) {
	if alloc == nil {
		return
	}
	slot := p.fleet.slots[alloc.NodeID]
	if used := p.fleet.usage[slot]; by > 0 {
		p.fleet.mark(slot, used.With(alloc.Size, alloc.Claims))
	} else {
		p.fleet.mark(slot, used.Without(alloc.Size, alloc.Claims))
	}
	p.account.spend(alloc.Size, alloc.Claims, by)
	p.notePresence(alloc.Group, presence{slot, by, p.outdated(alloc.Job), p.moving(alloc)})
	if p.ranking == nil {
		return
	}
	p.ranking.addCopies(slot, by)
	for _, t := range p.censuses[p.request.job].of(alloc.Group) {
		c := t.crowdOf(p.fleet.nodes[slot])
		for _, parked := range p.parked[c] {
			p.ranking.rescore(parked)
		}
		delete(p.parked, c)
	}
}

// notePresence records a coming or going everywhere but in the current ranking, which is the caller's to update.
func (p *planner) notePresence(group string, change presence) {
	for _, c := range p.censuses {
		c.of(group).add(p.fleet.nodes[change.slot], change.by)
	}
	if !p.request.job.Type.PerNode() {
		p.presences[group] = append(p.presences[group], change)
	}
	delete(p.evictions, change.slot)
	p.hopeless = false
}
