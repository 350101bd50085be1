package scheduler

import (
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// reserver chooses the nodes on which room is kept for a long waiter: for each
// allocation, the one that is nearest to holding it. It chooses afresh as room is
// freed, and a node only gets nearer while it is reserved, so the wait ends if any node's work does.
type reserver struct {
	*planner
	holds map[string][]structs.Hold
	own   map[int][]structs.Hold // by slot: the job's allocations, which will not make way
	first preference
}

// preference says which nodes are held first. All but nearest take the nodes as if their work had ended.
type preference int

const (
	nearest  preference = 0
	roomiest preference = 1
	tightest preference = -1
)

// reserve returns what to keep for some places, or nil if waiting could never give
// room to any of them or, for a gang, to all.
func (p *planner) reserve(places []reconcile.Place) *structs.Reservation {
	r := reserver{planner: p, own: map[int][]structs.Hold{}}
	for _, alloc := range p.input.Allocs {
		if slot, known := p.fleet.slots[alloc.NodeID]; known && alloc.Live() && !p.stopped[alloc] {
			r.own[slot] = append(r.own[slot], structs.Hold{Size: alloc.Size, Claims: alloc.Claims})
		}
	}
	for _, placed := range p.Plan.Placements {
		slot := p.fleet.slots[placed.NodeID]
		r.own[slot] = append(r.own[slot], structs.Hold{Size: placed.Size, Claims: placed.Claims})
	}
	// Whether a gang could ever fit must not depend on what runs now, as it is not asked again
	// when that changes. And the nearest nodes for some of it may be the only ones for the rest.
	var sure map[string][]structs.Hold
	if p.input.Job.Gang {
		if !r.holdAnew(places, roomiest) && !r.holdAnew(places, tightest) {
			return nil
		}
		sure = r.holds
	}
	if !r.holdAnew(places, nearest) && sure != nil {
		r.holds = sure
	}
	if len(r.holds) == 0 {
		return nil
	}
	return &structs.Reservation{Job: p.input.Key, Priority: p.input.Job.Priority, Holds: r.holds}
}

func (r *reserver) holdAnew(places []reconcile.Place, first preference) (whole bool) {
	r.holds, r.first = map[string][]structs.Hold{}, first
	var req *request
	var ranked tournament
	whole = true
	for _, place := range places {
		if next := r.requestFor(place); next != req {
			req, ranked = next, r.rank(next)
			r.request, r.coreMHz = req, 0
		}
		if !r.affords(place) {
			continue
		}
		slot, found := r.take(req, ranked, r.distinct(place))
		if whole = whole && found; found {
			r.account.owe(r.cost(place))
			r.distinct(place).add(r.fleet.nodes[slot], 1)
			defer r.distinct(place).add(r.fleet.nodes[slot], -1) // The job's demand has these tallies too.
		}
	}
	return whole
}

// affords reports whether the quota allows one more hold. A gang gets here only if it allows all of them.
func (r *reserver) affords(place reconcile.Place) bool {
	return r.input.Allowance == nil || r.input.Job.Gang || r.account.lacks(r.cost(place)) == ""
}

func (r *reserver) rank(req *request) tournament {
	ranked := slices.Repeat(tournament{noScore}, 2*len(r.fleet.nodes))
	for slot := range r.fleet.suiting(req.rules).all() {
		*ranked.leaf(slot), _ = r.nearness(req, slot)
	}
	ranked.play()
	return ranked
}

func (r *reserver) take(req *request, ranked tournament, distinct tallies) (slot int, found bool) {
	for ranked.best() != noScore {
		slot = ranked.best().slot()
		node := r.fleet.nodes[slot]
		if _, refused := distinct.refuse(node); refused {
			ranked.set(slot, noScore)
			continue
		}
		_, hold := r.nearness(req, slot)
		r.holds[node.ID] = append(r.holds[node.ID], hold)
		next, _ := r.nearness(req, slot)
		ranked.set(slot, next)
		return slot, true
	}
	return 0, false
}

// nearness scores a node for one more hold, which it also returns. First come the
// nodes where only batch work is in the way, then those with the fewest particular
// ports, cores and devices in use, and then those that are least short.
func (r *reserver) nearness(req *request, slot int) (score, structs.Hold) {
	node, room, tenure := r.fleet.nodes[slot], &r.fleet.rooms[slot], r.fleet.tenures[slot]
	used := withHolds(r.fleet.usage[slot], r.holds[node.ID])
	g := req.fit(node, used, 0)
	if g.lacks == "" && r.first == nearest {
		return score{local: localScore(2*fitScale, slot)}, holdOf(req, g)
	}
	lasting := withHolds(withHolds(structs.Usage{Size: tenure.Standing}, r.own[slot]), r.holds[node.ID])
	if g = req.fit(node, lasting, 0); g.lacks != "" {
		return noScore, structs.Hold{}
	}
	if r.first != nearest {
		left := node.Allocatable().Minus(lasting.Size).Minus(g.size)
		return score{int64(r.first) * int64(heft(left)), localScore(0, slot)}, holdOf(req, g)
	}
	hold, free := holdOf(req, g), node.Allocatable().Minus(used.Size)
	wanted := -1 - int64(inUse(used, hold.Claims))
	if free.Plus(tenure.Passing).Lacks(g.size) != "" {
		wanted -= historyWeight
	}
	short := g.size.Minus(free).Max(structs.Size{}).Min(node.Allocatable())
	shortfall := (short.CPU*room.perCPU + short.MemoryMB*room.perMemMB) >> (shareBits - fitBits)
	return score{wanted, localScore(2*fitScale-shortfall, slot)}, hold
}

func withHolds(used structs.Usage, holds []structs.Hold) structs.Usage {
	for _, hold := range holds {
		used = used.With(hold.Size, hold.Claims)
	}
	return used
}

// holdOf leaves out the dynamic ports, as any would do.
func holdOf(req *request, g grant) structs.Hold {
	if g.claims != nil {
		g.claims.Ports = slices.DeleteFunc(g.claims.Ports, func(claim structs.PortClaim) bool {
			return !slices.ContainsFunc(req.group.Network.Ports, func(port structs.Port) bool { return port.Static == claim.Port })
		})
	}
	return structs.Hold{Size: g.size, Claims: g.claims}
}

// inUse counts those of some claims, which may be nil, that others hold.
func inUse(used structs.Usage, claims *structs.Claims) (count int) {
	if claims == nil {
		return 0
	}
	note := func(held bool) {
		if held {
			count++
		}
	}
	for _, port := range claims.Ports {
		note(used.HoldsPort(port.IP, port.Port))
	}
	for _, claim := range claims.Cores {
		for _, id := range claim.IDs {
			note(used.HoldsCore(id))
		}
	}
	for _, claim := range claims.Devices {
		for _, id := range claim.IDs {
			note(used.HoldsDevice(claim.Model, id))
		}
	}
	for _, claim := range claims.Custom {
		count += used.Custom(claim.Resource)
	}
	return count
}
