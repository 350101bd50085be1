package scheduler

import (
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// planner finds nodes for the allocations that one evaluation wants.
//
// An allocation that the same plan stops gives up its room at once, since its
// node lets it exit before it starts the job's next. Any other holds its room
// until it has finished.
type planner struct {
	*Result
	fleet  *Fleet
	nodes  *nodeQueries
	census *census

	// Both are slots, by group, and are what a ranking starts from.
	copies    map[string][]int // of each live allocation
	survivors map[string][]int // of each that will run the planned version

	// These belong to the request being placed.
	request *request
	ranking *ranking        // nil if the reconciler chooses the nodes
	parked  map[crowd][]int // nodes dropped from the ranking for a distinct constraint
}

func newPlanner(fleet *Fleet, nodes *nodeQueries, result *Result, wanted reconcile.Result) *planner {
	p := &planner{Result: result, fleet: fleet, nodes: nodes, copies: map[string][]int{}, survivors: map[string][]int{}}
	stopped, updated := allocSet(wanted.Stops), allocSet(wanted.Updates)
	stays := func(a *structs.Allocation) bool { return a.Live() && !stopped[a] }
	p.census = newCensus(p.input.Job).count(fleet, p.input.Allocs, stays)
	for _, alloc := range p.input.Allocs {
		slot, known := fleet.slots[alloc.NodeID]
		switch {
		case !known || !alloc.Live():
		case stopped[alloc]:
			fleet.mark(slot, fleet.usage[slot].Without(alloc.Size, alloc.Claims))
		default:
			p.copies[alloc.Group] = append(p.copies[alloc.Group], slot)
			if updated[alloc] || alloc.Job.ModifyIndex == p.Plan.JobIndex {
				p.survivors[alloc.Group] = append(p.survivors[alloc.Group], slot)
			}
		}
	}
	return p
}

func allocSet(changes []reconcile.Change) map[*structs.Allocation]bool {
	set := make(map[*structs.Allocation]bool, len(changes))
	for _, change := range changes {
		set[change.Alloc] = true
	}
	return set
}

func (p *planner) placeAll(places []reconcile.Place) {
	p.Plan.Placements = make([]structs.Placement, 0, len(places))
	for _, place := range places {
		if req := p.nodes.request(place.Group, place.Index); req != p.request {
			p.begin(req)
		}
		p.place(place)
	}
}

func (p *planner) begin(req *request) {
	p.request, p.ranking, p.parked = req, nil, nil
	if !req.job.Type.PerNode() {
		p.ranking = &p.fleet.ranking
		p.ranking.start(p.fleet, req, p.input.Config.Algorithm, p.copies[req.group.Name], p.survivors[req.group.Name])
	}
}

func (p *planner) place(place reconcile.Place) {
	replaced := replacedBy(place)
	p.occupy(replaced, -1)
	placement := structs.Placement{
		ID: p.input.NewID(), Group: place.Group.Name, Index: place.Index, StopReason: place.StopReason, Retries: place.Retries,
	}
	if place.Previous != nil {
		placement.Previous = place.Previous.ID
	}
	choose := p.chooseBest
	if place.Node != nil {
		choose = p.chooseGiven
	}
	if slot, found := choose(place, &placement); found {
		p.accept(slot, placement)
	} else {
		p.occupy(replaced, 1)
	}
}

// replacedBy returns the live allocation whose room a placement may use, or nil.
func replacedBy(place reconcile.Place) *structs.Allocation {
	if place.StopReason != "" && place.Previous.Live() {
		return place.Previous
	}
	return nil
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
	distinct := p.census.of(alloc.Group)
	distinct.add(p.fleet.nodes[slot], by)
	if p.ranking == nil {
		return
	}
	p.ranking.addCopies(slot, by)
	if copies := p.copies[alloc.Group]; variesByIndex(p.request.group) { // The next ranking starts from these.
		if by > 0 {
			p.copies[alloc.Group] = append(copies, slot)
		} else {
			i := slices.Index(copies, slot)
			p.copies[alloc.Group] = slices.Delete(copies, i, i+1)
		}
	}
	for _, t := range distinct {
		c := t.crowdOf(p.fleet.nodes[slot])
		for _, parked := range p.parked[c] {
			p.ranking.rescore(parked)
		}
		delete(p.parked, c)
	}
}

// chooseBest goes down the ranking until a node passes the checks that are too
// dear to make on all: distinct constraints, ports, cores and devices.
func (p *planner) chooseBest(place reconcile.Place, placement *structs.Placement) (slot int, found bool) {
	biases := history(place.Group, place.Previous, place.Retries)
	p.ranking.addBiases(biases, 1)
	defer p.ranking.addBiases(biases, -1)
	for {
		if slot, found = p.ranking.best(); !found {
			p.failEverywhere(place)
			return 0, false
		}
		if c, refused := p.census.of(place.Group.Name).refuse(p.fleet.nodes[slot]); refused {
			if p.parked == nil {
				p.parked = map[crowd][]int{}
			}
			p.parked[c] = append(p.parked[c], slot)
		} else if p.offer(slot, placement) == "" {
			placement.Score = p.ranking.merit(slot)
			return slot, true
		}
		p.ranking.drop(slot)
	}
}

// chooseGiven tries the one node that the reconciler named. Only a lack of
// room is a failure: a node that a distinct constraint rules out is not wanted.
func (p *planner) chooseGiven(place reconcile.Place, placement *structs.Placement) (slot int, found bool) {
	slot = p.fleet.slots[place.Node.ID]
	if _, refused := p.census.of(place.Group.Name).refuse(place.Node); !refused {
		lacks := p.offer(slot, placement)
		if lacks == "" {
			placement.Score = float64(p.fleet.rooms[slot].fit(placement.Size, p.input.Config.Algorithm)) / fitScale
			return slot, true
		}
		p.failOnNode(place, lacks)
	}
	if place.StopReason == "" {
		changes := p.Changes[place.Group.Name]
		changes.Place = max(0, changes.Place-1)
		p.Changes[place.Group.Name] = changes
	}
	return 0, false
}

// offer fills in what a node would give, or returns what it lacks.
func (p *planner) offer(slot int, placement *structs.Placement) (lacks string) {
	g := p.request.fit(p.fleet.nodes[slot], p.fleet.usage[slot], seedOf(placement.ID))
	placement.Size, placement.Claims = g.size, g.claims
	return g.lacks
}

func seedOf(id string) (seed uint32) {
	for i := range min(len(id), 8) {
		seed = seed*131 + uint32(id[i])
	}
	return seed
}

func (p *planner) accept(slot int, placement structs.Placement) {
	node, group := p.fleet.nodes[slot], placement.Group
	placement.NodeID = node.ID
	p.Plan.Placements = append(p.Plan.Placements, placement)
	p.fleet.mark(slot, p.fleet.usage[slot].With(placement.Size, placement.Claims))
	p.census.of(group).add(node, 1)
	if p.ranking != nil {
		p.ranking.placed(slot)
	}
	if variesByIndex(p.request.group) { // The next allocation starts a ranking of its own.
		p.copies[group], p.survivors[group] = append(p.copies[group], slot), append(p.survivors[group], slot)
	}
}
