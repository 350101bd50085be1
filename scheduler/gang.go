package scheduler

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover-sched/drover/internal/order"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

const heldByGang = "the rest of its gang cannot be placed"

// gangAttempts bounds the orders in which a gang's groups are tried.
const gangAttempts = 4

// algorithmTight is binpack with no regard for spreads, affinities or a group's other copies.
const algorithmTight structs.Algorithm = "tight"

// placeGang makes all of the places, or none. If its members are unlike, and do
// not fit where they would rather be, they are packed as tightly as they go.
func (r *Result) placeGang(nodes *nodeQueries, wanted reconcile.Result) {
	places := slices.Clone(wanted.Places)
	slices.SortStableFunc(places, func(a, b reconcile.Place) int {
		return cmp.Compare(heft(b.Group.Size(1000)), heft(a.Group.Size(1000)))
	})
	unlike := places[0].Group != places[len(places)-1].Group
	p := r.tryGang(nodes, wanted, places, r.input.Config.Algorithm)
	if p.failed != nil && p.refused == nil && unlike {
		p = r.tryGang(nodes, wanted, places, algorithmTight)
	}
	if p.failed == nil && p.refused == nil {
		*r = *p.Result
	} else {
		r.holdGang(p, wanted, places)
	}
}

// tryGang returns its last attempt, which is undone unless it is whole. If a group
// finds that others have taken the only nodes that suit it, it goes first in the next.
func (r *Result) tryGang(nodes *nodeQueries, wanted reconcile.Result, places []reconcile.Place, algorithm structs.Algorithm) *planner {
	places = slices.Clone(places)
	for attempt := 1; ; attempt++ {
		rollBack := nodes.fleet.savepoint()
		p := newPlanner(nodes, r.fork(), wanted)
		p.input.Config.Algorithm = algorithm
		if p.placeAll(places); p.failed == nil && p.refused == nil {
			return p
		}
		rollBack()
		if attempt == gangAttempts || p.refused != nil || p.failed[0].Group == places[0].Group {
			return p
		}
		stuck := p.failed[0].Group
		slices.SortStableFunc(places, func(a, b reconcile.Place) int { return order.FalseFirst(a.Group != stuck, b.Group != stuck) })
	}
}

// fork returns a result that can be planned into, and thrown away.
func (r *Result) fork() *Result {
	fork, plan := *r, *r.Plan
	fork.Plan, fork.Changes = &plan, maps.Clone(r.Changes)
	return &fork
}

// holdGang has every place wait, with what a failed attempt found.
func (r *Result) holdGang(attempt *planner, wanted reconcile.Result, places []reconcile.Place) {
	r.Failures, r.Demand = attempt.Failures, attempt.Demand
	for _, failure := range r.Failures {
		failure.Unplaced = 0
	}
	places = slices.DeleteFunc(places, func(place reconcile.Place) bool { return place.Planned })
	p := newPlanner(attempt.nodes, r, wanted)
	for _, place := range places {
		if r.Failures[place.Group.Name] == nil {
			r.newFailure(place.Group.Name).Held = heldByGang
		}
		r.Failures[place.Group.Name].Unplaced++
		if attempt.refused == nil { // Room for any member may make way for the one that found none.
			r.Demand.add(p.requestFor(place), nil, place)
		}
	}
	if r.Plan.Updates != nil { // A member that must prove its health again does not move, so the rest may fit.
		r.unsettled = true
	}
	if r.input.Reserves && attempt.refused == nil {
		r.Reservation = p.reserve(places)
	}
	lostMember := func(place reconcile.Place) bool {
		return place.Previous != nil && !place.Canary && (!place.Previous.Live() || p.stopped[place.Previous])
	}
	if attempt.awaited == nil && slices.ContainsFunc(places, lostMember) {
		r.disband(p.stopped)
	}
}

// disband stops what is left of a gang that has lost a member, so that it holds no
// room that another gang waits for. Each is owed its place again.
func (r *Result) disband(stopped map[*structs.Allocation]bool) {
	for _, alloc := range r.input.Allocs {
		if alloc.Live() && !stopped[alloc] {
			r.Plan.Stops = append(r.Plan.Stops, structs.Stop{AllocID: alloc.ID, Reason: structs.StatusAllocGangBroken, Slot: structs.SlotVacated})
			changes := r.Changes[alloc.Group]
			changes.Stop++
			r.Changes[alloc.Group], r.Plan.Updates, r.unsettled = changes, nil, true
		}
	}
}
