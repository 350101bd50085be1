package scheduler

import (
	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// planner finds nodes for the allocations that one evaluation wants, one place at a time.
//
//  1. Each placement is marked in the fleet as it is made, so the next one sees it.
//  2. An allocation that the same plan stops gives up its room at once, since its
//     node lets it exit before it starts the job's next. Any other holds its room
//     until it has finished.
//  3. A place that fails leaves the fleet as it was, and its predecessor running.
//
// choose.go picks the node, presence.go follows where the job's allocations are,
// quota.go what they cost, and failure.go why some found no node.
type planner struct {
	*Result
	fleet *Fleet
	nodes *nodeQueries

	stopped   map[*structs.Allocation]bool // by the plan, whatever is placed
	movers    map[*structs.Allocation]bool // that run on until they have a replacement
	censuses  map[*structs.Job]*census     // one for each version that is placed
	presences map[string][]presence        // by group: what a ranking starts from

	account account
	claims  volumeuse.Claims
	writers *volumeuse.Writers // nil until a group has volumes
	budgets disruption.Book    // of the victims of preemption

	failed, refused []reconcile.Place // for want of a node, and of quota
	awaited         []string          // the nodes on which a preemption waits for exits

	search
}

// search is what a planner keeps for as long as it places the same request.
type search struct {
	request   *request
	ranking   *ranking         // nil if the node is given
	parked    map[crowd][]int  // nodes dropped from the ranking for a distinct constraint
	evictions map[int]eviction // by slot
	hopeless  bool             // preemption has failed, and nothing has changed since
	coreMHz   int              // see fastestCore
}

func newPlanner(nodes *nodeQueries, result *Result, wanted reconcile.Result) *planner {
	in := &result.input
	p := &planner{
		Result: result, fleet: nodes.fleet, nodes: nodes, stopped: allocSet(wanted.Stops),
		account: account{allowance: in.Allowance, turn: in.Turn}, claims: volumeuse.IndexClaims(in.Claims),
	}
	p.unreachable = map[string]int{}
	if in.Others != nil {
		p.budgets.Source = in.Others
	}
	p.releaseStopped()
	p.locateStaying(wanted)
	return p
}

// releaseStopped frees the room and the quota of what the plan stops.
func (p *planner) releaseStopped() {
	if len(p.stopped) == 0 {
		return
	}
	for _, alloc := range p.input.Allocs {
		if !alloc.Live() || !p.stopped[alloc] {
			continue
		}
		p.account.free(alloc)
		if slot, known := p.fleet.slots[alloc.NodeID]; known {
			p.fleet.mark(slot, p.fleet.usage[slot].Without(alloc.Size, alloc.Claims))
		}
	}
}

func allocSet(changes []reconcile.Change) map[*structs.Allocation]bool {
	set := make(map[*structs.Allocation]bool, len(changes))
	for _, change := range changes {
		set[change.Alloc] = true
	}
	return set
}

// placeAll goes through the places in order, until the job's turn is over.
func (p *planner) placeAll(places []reconcile.Place) {
	p.Plan.Placements = make([]structs.Placement, 0, len(places))
	for _, place := range places {
		if place.Limit != nil && *place.Limit == 0 {
			continue
		}
		if p.Unfinished = p.account.turnIsOver(len(p.Plan.Placements), len(places)); p.Unfinished {
			return
		}
		req, place := p.inPlaceOf(p.requestFor(place), place)
		if req != p.request {
			p.begin(req)
		}
		if p.withinQuota(place) && p.place(place) && place.Limit != nil {
			*place.Limit--
		}
	}
}

func (p *planner) requestFor(place reconcile.Place) *request {
	return p.pinned(p.nodes.request(place.Job, place.Group, place.Index), place)
}

func (p *planner) begin(req *request) {
	p.search = search{request: req}
	if !req.job.Type.PerNode() && req.fallsBackTo == nil {
		p.ranking = p.fleet.rank(req, p.input.Config.Algorithm, p.presences[req.group.Name], p.outdated(req.job))
	}
}

// place finds a node for one allocation and adds it to the plan, or records why there is none.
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

func (p *planner) accept(slot int, placement structs.Placement) {
	placement.NodeID = p.fleet.nodes[slot].ID
	p.Plan.Placements = append(p.Plan.Placements, placement)
	p.fleet.mark(slot, p.fleet.usage[slot].With(placement.Size, placement.Claims))
	p.account.spend(placement.Size, placement.Claims, 1)
	p.notePresence(placement.Group, presence{slot: slot, by: 1, outdated: placement.VersionOf != ""})
	if p.ranking != nil {
		p.ranking.placed(slot)
	}
}
