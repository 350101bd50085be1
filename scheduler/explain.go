package scheduler

import (
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// Inquiry says how closely to look at an evaluation.
type Inquiry struct {
	Survey bool   // check every node, for each group that finds none
	Brief  bool   // in a survey of many nodes, only sample those that break a rule, once some node meets them all
	NodeID string // check this node, for every group
}

// Diagnosis is an evaluation with its reasons. Its failures count allocations, and not nodes.
type Diagnosis struct {
	*Result
	Holdups  []reconcile.Holdup    // what the reconciler asked no place for
	Surveys  map[string]*Survey    // by group; empty unless the inquiry asks for them
	Verdicts []structs.NodeVerdict // on the inquiry's node
	Refused  map[string]int        // by group: the allocations that the quota refused
	// Peak is the least that the quota must leave for all that was tried, if there is an Allowance.
	Peak structs.Holdings
	// Awaited is the nodes on which a preemption waits for exits.
	Awaited []*structs.Node
}

// witness watches a planner, so as to see the nodes as a placement that failed saw them.
type witness struct {
	Inquiry
	planner   *planner // a gang has one for each attempt, and the last counts
	surveyors map[string]*surveyor
	verdicts  map[string]structs.NodeVerdict
	peak      structs.Holdings
}

// Diagnose is [Fleet.Schedule] for a job that is not purged, and also says why it
// leaves anything unplaced. It is far slower if the inquiry asks for a survey.
func (f *Fleet) Diagnose(in Input, inquiry Inquiry) *Diagnosis {
	defer f.unmark()
	w := &witness{Inquiry: inquiry}
	w.follow(nil)
	in.witness = w
	d := &Diagnosis{Result: f.schedule(in), Surveys: map[string]*Survey{}, Refused: map[string]int{}}
	if f.unmark(); len(d.Failures) == 0 { // A gang's later attempt may have succeeded.
		w.follow(nil)
	}
	if d.Peak = w.peak; w.planner != nil {
		for _, place := range w.planner.refused {
			d.Refused[place.Group.Name]++
		}
		for _, id := range slices.Compact(w.planner.awaited) {
			d.Awaited = append(d.Awaited, f.node(id))
		}
	}
	nodes := &nodeQueries{fleet: f, in: &in}
	d.Holdups = reconcile.Explain(nodes.forReconciler())
	w.conclude(d, nodes)
	return d
}

func (w *witness) follow(p *planner) {
	if p == nil || p != w.planner {
		w.planner, w.surveyors, w.verdicts = p, map[string]*surveyor{}, map[string]structs.NodeVerdict{}
	}
}

// sawCost is told of each placement that is put to the quota.
func (w *witness) sawCost(p *planner, need structs.Holdings) {
	w.follow(p)
	total := need.Plus(p.account.net(), 1)
	raise := func(peak *int, need, total int) {
		if need > 0 {
			*peak = max(*peak, total)
		}
	}
	raise(&w.peak.CPU, need.CPU, total.CPU)
	raise(&w.peak.MemoryMB, need.MemoryMB, total.MemoryMB)
	raise(&w.peak.Allocations, need.Allocations, total.Allocations)
	raise(&w.peak.Devices, need.Devices, total.Devices)
}

// sawFailure surveys all nodes for a group's first failure, or the one node of each that had no choice.
func (w *witness) sawFailure(p *planner, place reconcile.Place) {
	w.follow(p)
	s := w.surveyors[place.Group.Name]
	if !w.Survey || s != nil && (place.Node == nil || s.request.group != place.Group || !s.given) {
		return
	}
	checks := p.checks(place)
	if s == nil {
		s = newSurveyor(p, place, checks)
		w.surveyors[place.Group.Name] = s
	}
	if place.Node == nil {
		s.visitAll(checks)
	} else if len(checks) == len(s.tallies) {
		s.visit(p.fleet.slots[place.Node.ID], checks)
	}
	if slot, asked := p.fleet.slots[w.NodeID]; asked && (place.Node == nil || place.Node.ID == w.NodeID) {
		w.verdicts[place.Group.Name] = p.verdict(slot, checks)
	}
}

// conclude also looks, at the nodes as they stand, for the groups of which no placement failed.
func (w *witness) conclude(d *Diagnosis, nodes *nodeQueries) {
	job, f := nodes.in.Job, nodes.fleet
	slot, asked := f.slots[w.NodeID]
	if w.Survey {
		nodes.reserved = f.honour(nodes.in.Reservation)
	}
	for _, group := range job.Groups {
		_, judged := w.verdicts[group.Name]
		idle := w.Survey && d.Failures[group.Name] != nil && d.Failures[group.Name].Unplaced == 0
		if idle || asked && !judged {
			place := reconcile.Place{Job: job, Group: group}
			p := newPlanner(nodes, d.fork(), reconcile.Result{Places: []reconcile.Place{place}})
			p.request = p.requestFor(place)
			checks := p.checks(place)
			if idle {
				w.surveyors[group.Name] = newSurveyor(p, place, checks)
				w.surveyors[group.Name].visitAll(checks)
			}
			if asked {
				w.verdicts[group.Name] = p.verdict(slot, checks)
			}
		}
		if asked {
			d.Verdicts = append(d.Verdicts, w.verdicts[group.Name])
		}
	}
	for group, s := range w.surveyors {
		d.Surveys[group] = s.finish()
	}
}
