package scheduler

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// This file is what may keep a job from room that there is: its gate, its
// namespace's quota and turn, and a longer waiter's reservation.

// Hold keeps a job from placing anything.
type Hold struct {
	Cause structs.WaitCause
	Why   string
}

// holdAll leaves every place unmade, and the version without a deployment.
func (r *Result) holdAll(places []reconcile.Place) {
	for _, place := range places {
		r.withhold(place, r.input.Hold.Why)
	}
	r.Demand = &Demand{}
}

// withhold records an allocation for which no node was sought.
func (r *Result) withhold(place reconcile.Place, why string) {
	failure := r.Failures[place.Group.Name]
	if failure == nil {
		failure = r.newFailure(place.Group.Name)
	}
	failure.Unplaced, failure.Held = failure.Unplaced+1, why
}

// cost returns the most that a placement could add to its namespace's holdings.
func (p *planner) cost(place reconcile.Place) structs.Holdings {
	size := p.request.size
	if p.request.cores > 0 {
		size = p.request.sizeOn(p.fastestCore())
	}
	if old := p.request.fallsBackTo; old != nil {
		size = size.Max(old.Size)
	}
	cost := structs.HoldingsOf(size, nil)
	for _, wanted := range p.request.devices {
		cost.Devices += wanted.Count
	}
	if old := replacedBy(place); old != nil {
		cost = cost.Plus(structs.HoldingsOf(old.Size, old.Claims), -1)
	}
	return cost
}

// fastestCore is what a core counts as until its node is known.
func (p *planner) fastestCore() int {
	if p.coreMHz == 0 {
		for slot := range p.fleet.suiting(p.request.rules).all() {
			p.coreMHz = max(p.coreMHz, p.fleet.rooms[slot].coreMHz)
		}
	}
	return p.coreMHz
}

func (p *planner) quotaLeft() structs.Holdings {
	return p.input.Allowance.Plus(p.freed, 1).Plus(p.spent, -1).Plus(p.owed, -1)
}

// withinQuota records a place that is not.
func (p *planner) withinQuota(place reconcile.Place) bool {
	if p.input.Allowance == nil {
		return true
	}
	need := p.cost(place)
	if w := p.input.witness; w != nil {
		w.sawCost(p, need)
	}
	lacks := p.quotaLeft().Lacks(need)
	if lacks == "" {
		return true
	}
	if place.Planned {
		if !p.surging() { // Otherwise it waits for what that will give back.
			p.dropMove(place)
		}
		return false
	}
	if place.Node != nil {
		p.passOver(place)
		if _, unwanted := p.distinct(place).refuse(place.Node); unwanted && replacedBy(place) == nil {
			return false
		}
	}
	p.withhold(place, fmt.Sprintf("the %s quota of namespace %q has too little left", lacks, p.input.Key.Namespace))
	if p.input.Job.Gang { // What it has placed so far is taken back.
		need = need.Plus(p.spent, 1).Plus(p.owed, 1).Plus(p.freed, -1)
	}
	p.demand().addQuota(need)
	p.refused = append(p.refused, place)
	return false
}

// turnIsOver reports whether the job should let another namespace have the room
// that is left. Each turn makes enough headway for a large job to need few.
func (p *planner) turnIsOver(wanted int) bool {
	const mostTurns = 64
	turn := p.input.Turn
	return turn != nil && len(p.Plan.Placements) > wanted/mostTurns && turn.Lacks(p.spent) != ""
}

// reservedDimension is given for a node whose room would do.
const reservedDimension = "reserved for a job that has waited longer"

// honour marks the room that a reservation takes, and returns it by slot.
func (f *Fleet) honour(r *structs.Reservation) (taken map[int][]structs.Hold) {
	if r == nil {
		return nil
	}
	taken = make(map[int][]structs.Hold, len(r.Holds))
	for id := range r.Holds {
		if slot, known := f.slots[id]; known {
			taken[slot] = r.Taken(f.nodes[slot], f.usage[slot])
			f.mark(slot, r.On(f.nodes[slot], f.usage[slot]))
		}
	}
	return taken
}

// unreserved returns a node's usage without the room that honour took.
func unreserved(used structs.Usage, taken []structs.Hold) structs.Usage {
	for _, hold := range taken {
		used = used.Without(hold.Size, hold.Claims)
	}
	return used
}

// wait returns what the job's blocked evaluation waits for, and its description.
func (r *Result) wait() (structs.WaitCause, string) {
	if hold := r.input.Hold; hold != nil {
		return hold.Cause, hold.Why
	}
	failures := func(is func(*structs.PlacementFailure) bool) *structs.PlacementFailure {
		for _, group := range slices.Sorted(maps.Keys(r.Failures)) {
			if is(r.Failures[group]) {
				return r.Failures[group]
			}
		}
		return nil
	}
	switch {
	case r.Demand.quota != nil && (len(r.Demand.unmet) == 0 || r.input.Job.Gang):
		return structs.WaitQuota, failures(func(f *structs.PlacementFailure) bool { return f.Held != "" && f.Held != heldByGang }).Held
	case failures(func(f *structs.PlacementFailure) bool { return f.Exhausted[reservedDimension] > 0 }) != nil:
		return structs.WaitReserved, structs.DescBlockedEvalReserved
	case r.input.Job.Gang:
		return structs.WaitGang, structs.DescBlockedEvalGang
	}
	return structs.WaitRoom, structs.DescBlockedEvalFailedPlacements
}
