package scheduler

import (
	"cmp"

	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/internal/volumeuse"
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
	fleet *Fleet
	nodes *nodeQueries

	censuses  map[*structs.Job]*census     // one for each version that is placed
	presences map[string][]presence        // by group: what a ranking starts from
	awaited   []string                     // see Demand
	movers    map[*structs.Allocation]bool // that run on until they have a replacement
	claims    claimBook
	writers   *volumeuse.Writers // nil until a group has volumes
	budgets   disruption.Book    // of the victims

	stopped         map[*structs.Allocation]bool // by the plan, whatever is placed
	freed, spent    structs.Holdings             // of its namespace's: by those stops, and by the placements
	owed            structs.Holdings             // likewise, by a gang's members that found no node, or by what is reserved
	failed, refused []reconcile.Place            // for want of a node, and of quota

	// These belong to the request being placed.
	request   *request
	ranking   *ranking         // nil if the node is given
	parked    map[crowd][]int  // nodes dropped from the ranking for a distinct constraint
	evictions map[int]eviction // by slot
	hopeless  bool             // preemption has failed, and nothing has changed since
	coreMHz   int              // see fastestCore
}

// presence is a live allocation coming to a node (by 1) or leaving it (by -1).
type presence struct {
	slot, by int
	outdated bool // it runs a version before the planned one
	moving   bool // this plan would move it, so it counts towards no spread
}

func newPlanner(nodes *nodeQueries, result *Result, wanted reconcile.Result) *planner {
	fleet := nodes.fleet
	p := &planner{Result: result, fleet: fleet, nodes: nodes, censuses: map[*structs.Job]*census{}, presences: map[string][]presence{}}
	p.unreachable, p.claims = map[string]int{}, newClaimBook(p.input.Claims)
	if p.input.Others != nil {
		p.budgets.Source = p.input.Others
	}
	stopped, updated := allocSet(wanted.Stops), allocSet(wanted.Updates)
	p.stopped = stopped
	stays := func(a *structs.Allocation) bool { return a.Live() && !stopped[a] }
	for _, place := range wanted.Places {
		if place.Handover == structs.HandoverMigrating || place.StopReason == structs.StatusAllocMigrating {
			p.noteMover(place.Previous)
		}
		if p.censuses[place.Job] == nil {
			p.censuses[place.Job] = newCensus(place.Job).count(fleet, p.input.Allocs, stays).count(fleet, wanted.Done, always)
		}
	}
	for _, alloc := range p.input.Allocs {
		if alloc.Live() && stopped[alloc] {
			p.freed = p.freed.Plus(structs.HoldingsOf(alloc.Size, alloc.Claims), 1)
		}
		slot, known := fleet.slots[alloc.NodeID]
		switch {
		case !known || !alloc.Live():
		case stopped[alloc]:
			fleet.mark(slot, fleet.usage[slot].Without(alloc.Size, alloc.Claims))
		default:
			p.presences[alloc.Group] = append(p.presences[alloc.Group], presence{slot, 1, p.outdated(alloc.Job) && !updated[alloc], p.moving(alloc)})
		}
	}
	return p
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

func always(*structs.Allocation) bool { return true }

func (p *planner) outdated(job *structs.Job) bool { return job.ModifyIndex != p.Plan.JobIndex }

func (p *planner) distinct(place reconcile.Place) tallies {
	return p.censuses[place.Job].of(place.Group.Name)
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
		if place.Quota != nil && *place.Quota == 0 {
			continue
		}
		if p.Unfinished = p.turnIsOver(len(places)); p.Unfinished {
			return
		}
		req, place := p.inPlaceOf(p.requestFor(place), place)
		if req != p.request {
			p.begin(req)
		}
		if p.withinQuota(place) && p.place(place) && place.Quota != nil {
			*place.Quota--
		}
	}
}

func (p *planner) requestFor(place reconcile.Place) *request {
	return p.pinned(p.nodes.request(place.Job, place.Group, place.Index), place)
}

func (p *planner) begin(req *request) {
	p.request, p.ranking, p.parked, p.evictions, p.hopeless, p.coreMHz = req, nil, nil, nil, false, 0
	if !req.job.Type.PerNode() && req.fallsBackTo == nil {
		p.ranking = p.fleet.rank(req, p.input.Config.Algorithm, p.presences[req.group.Name], p.outdated(req.job))
	}
}

func (p *planner) place(place reconcile.Place) (placed bool) {
	replaced := replacedBy(place)
	p.occupy(replaced, -1)
	placement := structs.Placement{
		ID: p.input.NewID(), Group: place.Group.Name, Index: place.Index, Canary: place.Canary,
		Previous: idOf(place.Previous), StopReason: place.StopReason, Handover: place.Handover,
		Retries: place.Retries, VersionOf: idOf(place.VersionOf),
	}
	var slot int
	switch {
	case place.Planned:
		slot, placed = p.choosePlanned(place, &placement)
	case place.Node != nil:
		slot, placed = p.chooseGiven(place, &placement)
	default:
		slot, placed = p.chooseBest(place, &placement)
	}
	if placed {
		p.accept(slot, placement)
		p.holdVolumes(slot, place, placement.ID)
	} else {
		p.occupy(replaced, 1)
	}
	return placed
}

func idOf(alloc *structs.Allocation) string {
	if alloc == nil {
		return ""
	}
	return alloc.ID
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
	p.spent = p.spent.Plus(structs.HoldingsOf(alloc.Size, alloc.Claims), by)
	p.note(alloc.Group, presence{slot, by, p.outdated(alloc.Job), p.moving(alloc)})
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

// note tells all but the current ranking of a coming or going.
func (p *planner) note(group string, change presence) {
	for _, c := range p.censuses {
		c.of(group).add(p.fleet.nodes[change.slot], change.by)
	}
	if !p.request.job.Type.PerNode() {
		p.presences[group] = append(p.presences[group], change)
	}
	delete(p.evictions, change.slot)
	p.hopeless = false
}

// chooseBest goes down the ranking until a node passes the checks that are too
// dear to make on all: distinct constraints, writers of volumes, ports, cores and devices.
func (p *planner) chooseBest(place reconcile.Place, placement *structs.Placement) (slot int, found bool) {
	biases := history(place.Group, place.Previous, place.Retries)
	p.ranking.addBiases(biases, 1)
	defer p.ranking.addBiases(biases, -1)
	for {
		if slot, found = p.ranking.best(); !found {
			if slot, found = p.preemptBest(place, placement); !found {
				p.failEverywhere(place)
			}
			return slot, found
		}
		if c, refused := p.distinct(place).refuse(p.fleet.nodes[slot]); refused {
			if p.parked == nil {
				p.parked = map[crowd][]int{}
			}
			p.parked[c] = append(p.parked[c], slot)
		} else if p.volumeConflict(slot, place) == "" && p.offer(slot, placement) == "" {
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
	if _, refused := p.distinct(place).refuse(place.Node); !refused {
		conflict, lacks := p.volumeConflict(slot, place), p.offer(slot, placement)
		if conflict == "" && (lacks == "" || p.evict(slot, p.evictionOn(slot), placement)) {
			placement.Score = float64(p.fleet.rooms[slot].fit(placement.Size, p.input.Config.Algorithm)) / fitScale
			return slot, true
		}
		p.failOnNode(place, cmp.Or(conflict, lacks))
	}
	p.passOver(place)
	return 0, false
}

// noLongerWanted reports whether later placements have used up a distinct property that a per-node place would have had.
func (p *planner) noLongerWanted(place reconcile.Place) bool {
	if place.Node == nil || replacedBy(place) != nil || len(p.Plan.Placements) == 0 {
		return false
	}
	_, refused := p.distinct(place).refuse(place.Node)
	return refused
}

// passOver takes a place that its one node cannot have out of what the plan and the deployment count on.
func (p *planner) passOver(place reconcile.Place) {
	if place.StopReason == "" {
		changes := p.Changes[place.Group.Name]
		changes.Place = max(0, changes.Place-1)
		p.Changes[place.Group.Name] = changes
	}
	if replacedBy(place) == nil && place.VersionOf == nil {
		p.unreachable[place.Group.Name]++
	}
}

// offer fills in what a node would give, or returns what it lacks.
func (p *planner) offer(slot int, placement *structs.Placement) (lacks string) {
	g := p.request.fit(p.fleet.nodes[slot], p.fleet.usage[slot], seedOf(placement.ID))
	placement.Size, placement.Claims, placement.Fallback = g.size, g.claims, g.fallback
	return g.lacks
}

func seedOf(id string) (seed uint32) {
	for i := range min(len(id), 8) {
		seed = seed*131 + uint32(id[i])
	}
	return seed
}

func (p *planner) accept(slot int, placement structs.Placement) {
	placement.NodeID = p.fleet.nodes[slot].ID
	p.Plan.Placements = append(p.Plan.Placements, placement)
	p.fleet.mark(slot, p.fleet.usage[slot].With(placement.Size, placement.Claims))
	p.spent = p.spent.Plus(structs.HoldingsOf(placement.Size, placement.Claims), 1)
	p.note(placement.Group, presence{slot: slot, by: 1, outdated: placement.VersionOf != ""})
	if p.ranking != nil {
		p.ranking.placed(slot)
	}
}
