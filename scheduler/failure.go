package scheduler

import (
	"cmp"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// The fast path keeps no account of the nodes that it passes over. This file
// works one out afterwards, and only for a group that failed.

// failEverywhere records an allocation that no node could hold.
func (p *planner) failEverywhere(place reconcile.Place) {
	failure, first := p.fail(place)
	if !first {
		return
	}
	full := 0
	for slot := range p.fleet.survey(p.request, failure).all() {
		node := p.fleet.nodes[slot]
		if c, refused := p.distinct(place).refuse(node); refused {
			noteFiltered(failure, node, c.reason())
			continue
		}
		noteExhausted(failure, node, cmp.Or(p.volumeConflict(slot, place), p.lacks(slot)))
		if full++; full == vacatingSample && p.input.vacating != nil {
			break
		}
	}
	p.fleet.explainPin(p.request, failure)
}

// lacks returns the dimension in which a node is too full for the request.
func (p *planner) lacks(slot int) string {
	node, used, taken := p.fleet.nodes[slot], p.fleet.usage[slot], p.nodes.reserved[slot]
	lacks := p.request.fit(node, unreserved(used, taken), 0).lacks
	if lacks == "" && taken != nil {
		return reservedDimension
	}
	return lacks
}

// failOnNode records an allocation that its one node could not hold.
func (p *planner) failOnNode(place reconcile.Place, lacks string) {
	failure, first := p.fail(place)
	if slot := p.fleet.slots[place.Node.ID]; p.nodes.reserved[slot] != nil && p.lacks(slot) == reservedDimension {
		lacks = reservedDimension
	}
	if first {
		p.fleet.survey(p.request, failure)
		failure.Filtered, failure.FilteredClasses = nil, nil // Those nodes are not wanted.
	}
	noteExhausted(failure, place.Node, lacks)
}

func (p *planner) fail(place reconcile.Place) (failure *structs.PlacementFailure, first bool) {
	if p.input.Job.Gang && p.input.Allowance != nil {
		p.account.owe(p.cost(place))
	}
	p.demand().awaited = p.awaited
	p.Demand.add(p.request, p.distinct(place), place)
	first = len(p.failed) == 0 || p.failed[len(p.failed)-1].Group.Name != place.Group.Name // A group's places are together.
	if failure, p.failed = p.Failures[place.Group.Name], append(p.failed, place); failure == nil {
		failure = p.newFailure(place.Group.Name)
	}
	failure.Unplaced++
	if w := p.input.witness; w != nil {
		w.sawFailure(p, place)
		return failure, false // It keeps a fuller account.
	}
	return failure, first
}

func (r *Result) demand() *Demand {
	if r.Demand == nil {
		r.Demand = &Demand{preempts: r.input.canPreempt()}
	}
	return r.Demand
}

func (r *Result) newFailure(group string) *structs.PlacementFailure {
	if r.Failures == nil {
		r.Failures = map[string]*structs.PlacementFailure{}
	}
	r.Failures[group] = &structs.PlacementFailure{NodePool: r.input.Job.NodePool}
	return r.Failures[group]
}

// explainIdleGroups says why a per-node group runs nowhere. It waits for
// nothing, since a node that comes to suit it calls for an evaluation.
func (r *Result) explainIdleGroups(nodes *nodeQueries) {
	job := r.input.Job
	if job == nil || job.Stop || !job.Type.PerNode() {
		return
	}
	for _, group := range job.Groups {
		if group.Count > 0 && r.Changes[group.Name] == (structs.GroupChanges{}) && r.Failures[group.Name] == nil {
			nodes.fleet.survey(nodes.request(job, group, 0), r.newFailure(group.Name))
		}
	}
}

// maxFailureCauses bounds each of a failure's maps, which a distinct_property
// or a node class could otherwise give an entry for every node.
const maxFailureCauses = 64

func noteFiltered(failure *structs.PlacementFailure, node *structs.Node, reason string) {
	increment(&failure.Filtered, reason)
	increment(&failure.FilteredClasses, node.Class)
}

func noteExhausted(failure *structs.PlacementFailure, node *structs.Node, dimension string) {
	increment(&failure.Exhausted, dimension)
	increment(&failure.ExhaustedClasses, node.Class)
}

func increment(counts *map[string]int, key string) {
	switch {
	case key == "":
		return
	case *counts == nil:
		*counts = map[string]int{}
	case len(*counts) >= maxFailureCauses && (*counts)[key] == 0:
		key = "(others)"
	}
	(*counts)[key]++
}

// holdAll leaves every place unmade, and the version without a deployment.
func (r *Result) holdAll(places []reconcile.Place) {
	for _, place := range places {
		r.withhold(place, r.input.Block.Why)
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
