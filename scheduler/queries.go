package scheduler

import (
	"iter"
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// nodeQueries is the fleet as the reconciler sees it.
type nodeQueries struct {
	fleet    *Fleet
	in       *Input
	last     *request // both reconciler and planner go group by group
	admitted *census
	reserved map[int][]structs.Hold // by slot: what another job's reservation has marked
}

func (q *nodeQueries) request(job *structs.Job, group *structs.Group, index int) *request {
	if q.last == nil || q.last.group != group || variesByIndex(group) {
		q.last = newRequest(job, group, index)
		q.last.addPlugins(q.fleet.plugins)
		if v := q.in.vacating; v != nil {
			q.last.rules = slices.Insert(q.last.rules, 1, v.rule)
		}
	}
	return q.last
}

func (q *nodeQueries) Node(id string) *structs.Node { return q.fleet.node(id) }

func (q *nodeQueries) Suiting(job *structs.Job, group *structs.Group) iter.Seq[*structs.Node] {
	return func(yield func(*structs.Node) bool) {
		for slot := range q.fleet.suiting(q.request(job, group, 0).rules).all() {
			if !yield(q.fleet.nodes[slot]) {
				return
			}
		}
	}
}

func (q *nodeQueries) Suits(group *structs.Group, alloc *structs.Allocation) bool {
	return !q.request(q.in.Job, group, alloc.Index).broken(q.fleet.node(alloc.NodeID))
}

func (q *nodeQueries) Admit(group *structs.Group, alloc *structs.Allocation) bool {
	if q.admitted == nil {
		q.admitted = newCensus(q.in.Job).count(q.fleet, q.in.Allocs, func(a *structs.Allocation) bool {
			return a.Live() && a.Job.ModifyIndex == q.in.Job.ModifyIndex
		})
	}
	node, distinct := q.fleet.node(alloc.NodeID), q.admitted.of(group.Name)
	if !q.Suits(group, alloc) {
		return false
	}
	if _, refused := distinct.refuse(node); refused {
		return false
	}
	distinct.add(node, 1)
	return true
}

func (q *nodeQueries) Retract(group *structs.Group, alloc *structs.Allocation) {
	q.admitted.of(group.Name).add(q.fleet.node(alloc.NodeID), -1)
}

// forReconciler returns the part of the input that the reconciler may know.
func (q *nodeQueries) forReconciler() reconcile.Input {
	in := q.in
	known := reconcile.Input{Job: in.Job, Deployment: in.Deployment, Allocs: in.Allocs, Nodes: q, Now: in.Now, Offers: in.Offers, MoveDue: q.moveDue}
	if in.vacating != nil {
		known.Vacating = in.vacating.nodes
	}
	return known
}
