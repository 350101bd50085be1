package scheduler

import (
	"fmt"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// account follows what a plan does to the holdings of its job's namespace.
// It counts nothing for a job that has neither a quota nor a rival for the room.
type account struct {
	allowance, turn *structs.Holdings // see Input

	freed structs.Holdings // by the stops that the plan makes whatever is placed
	spent structs.Holdings // by the placements, less what they replace
	owed  structs.Holdings // to a gang's members that found no node, or to what is reserved
}

func (a *account) limited() bool { return a.allowance != nil || a.turn != nil }

// free counts an allocation that the plan stops.
func (a *account) free(alloc *structs.Allocation) {
	if a.limited() {
		a.freed = a.freed.Plus(structs.HoldingsOf(alloc.Size, alloc.Claims), 1)
	}
}

// spend counts a placement (by 1) or what one replaces (by -1).
func (a *account) spend(size structs.Size, claims *structs.Claims, by int) {
	if a.limited() {
		a.spent = a.spent.Plus(structs.HoldingsOf(size, claims), by)
	}
}

func (a *account) owe(cost structs.Holdings) { a.owed = a.owed.Plus(cost, 1) }

// net returns what the plan so far adds to the holdings.
func (a *account) net() structs.Holdings { return a.spent.Plus(a.freed, -1) }

// lacks names the dimension in which the quota leaves too little for a cost, or is empty.
func (a *account) lacks(cost structs.Holdings) string {
	if a.allowance == nil {
		return ""
	}
	return a.allowance.Plus(a.net(), -1).Plus(a.owed, -1).Lacks(cost)
}

// turnIsOver reports whether the job should let another namespace have the room
// that is left. Each turn makes enough headway for a large job to need few.
func (a *account) turnIsOver(placed, wanted int) bool {
	const mostTurns = 64
	return a.turn != nil && placed > wanted/mostTurns && a.turn.Lacks(a.spent) != ""
}

// withinQuota reports whether the namespace's quota allows a place, and records the refusal if not.
func (p *planner) withinQuota(place reconcile.Place) bool {
	if p.input.Allowance == nil {
		return true
	}
	need := p.cost(place)
	if w := p.input.witness; w != nil {
		w.sawCost(p, need)
	}
	lacks := p.account.lacks(need)
	if lacks != "" {
		p.refuse(place, need, lacks)
	}
	return lacks == ""
}

// refuse has a place wait for quota, unless it is one that the job can do without.
func (p *planner) refuse(place reconcile.Place, need structs.Holdings, lacks string) {
	if place.Planned {
		if !p.surging() { // Otherwise it waits for what that will give back.
			p.dropMove(place)
		}
		return
	}
	if place.Node != nil {
		p.passOver(place)
		if _, unwanted := p.distinct(place).refuse(place.Node); unwanted && replacedBy(place) == nil {
			return
		}
	}
	p.withhold(place, fmt.Sprintf("the %s quota of namespace %q has too little left", lacks, p.input.Key.Namespace))
	if p.input.Job.Gang { // What it has placed so far is taken back.
		need = need.Plus(p.account.net(), 1).Plus(p.account.owed, 1)
	}
	p.demand().addQuota(need)
	p.refused = append(p.refused, place)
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
