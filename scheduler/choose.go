package scheduler

import (
	"cmp"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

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
			placement.Score = p.unrankedScore(slot, placement.Size)
			return slot, true
		}
		p.failOnNode(place, cmp.Or(conflict, lacks))
	}
	p.passOver(place)
	return 0, false
}

// choosePlanned tries the node of a planned move. Failure is no shortfall, as the allocation runs on.
func (p *planner) choosePlanned(place reconcile.Place, placement *structs.Placement) (slot int, found bool) {
	target := place.Previous.Noted().MoveTo
	slot, known := p.fleet.slots[target]
	if known {
		node := p.fleet.nodes[slot]
		_, refused := p.distinct(place).refuse(node)
		suits := node.Schedulable() && !refused && !p.request.broken(node) && p.volumeConflict(slot, place) == ""
		if suits && p.offer(slot, placement) == "" {
			placement.Score = p.unrankedScore(slot, placement.Size)
			return slot, true
		}
		if suits && p.nodes.clearing(target) {
			return 0, false
		}
	}
	p.dropMove(place)
	return 0, false
}

// unrankedScore is the score of a node that was not compared with others, which is just its fit.
func (p *planner) unrankedScore(slot int, size structs.Size) float64 {
	return float64(p.fleet.rooms[slot].fit(size, p.input.Config.Algorithm)) / fitScale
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

// noLongerWanted reports whether later placements have used up a distinct property that a per-node place would have had.
func (p *planner) noLongerWanted(place reconcile.Place) bool {
	if place.Node == nil || replacedBy(place) != nil || len(p.Plan.Placements) == 0 {
		return false
	}
	_, refused := p.distinct(place).refuse(place.Node)
	return refused
}
