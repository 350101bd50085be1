package scheduler

import (
	"maps"
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// Result is what an evaluation decided.
type Result struct {
	Plan        *structs.Plan                        // never nil, though it may be empty
	Changes     map[string]structs.GroupChanges      // by group: what the reconciler wanted
	Failures    map[string]*structs.PlacementFailure // by group: why some found no node
	Demand      *Demand                              // nil unless some allocation found no node
	Reservation *structs.Reservation                 // if the input Reserves, and that could ever give it room
	Unfinished  bool                                 // its turn ended, so the evaluation must be run again once the plan is committed

	input       Input
	postponed   []reconcile.Postponed
	unsettled   bool // the plan opens the way for more, so another evaluation must follow
	evicted     map[string]*structs.Allocation
	unreachable map[string]int // by group: the nodes named by the reconciler that had no place for it
}

// Schedule decides an evaluation. The fleet must reflect the state that the input
// was gathered from, and is left as it was. A plug-in's panic is passed on.
func (f *Fleet) Schedule(in Input) *Result {
	defer f.unmark()
	return f.schedule(in)
}

// ScheduleAll decides several evaluations of different jobs, each as if the
// plans before it had been committed.
func (f *Fleet) ScheduleAll(inputs []Input) (results []*Result) {
	defer f.unmark()
	for _, in := range inputs {
		results = append(results, f.schedule(in))
	}
	return results
}

func (f *Fleet) schedule(in Input) *Result {
	nodes := &nodeQueries{fleet: f, in: &in}
	wanted := reconcile.Reconcile(nodes.forReconciler())
	result := &Result{Plan: newPlan(in, wanted), Changes: wanted.Counts, input: in, postponed: wanted.Postponed, unsettled: wanted.Unsettled}
	if len(wanted.Places) > 0 {
		result.place(nodes, wanted)
	}
	if in.Block == nil {
		result.Plan.Deployment = planDeployment(in, wanted.Targets, result.unreachable)
	}
	result.explainIdleGroups(nodes)
	return result
}

func (r *Result) place(nodes *nodeQueries, wanted reconcile.Result) {
	if r.input.Block != nil {
		r.holdAll(wanted.Places)
		return
	}
	f := nodes.fleet
	nodes.reserved = f.honour(r.input.Reservation)
	if r.input.Job.Gang {
		r.placeGang(nodes, wanted)
	} else {
		p := newPlanner(nodes, r, wanted)
		if p.placeAll(wanted.Places); r.input.Reserves {
			r.Reservation = p.reserve(p.failed)
		}
		r.unsettled = r.unsettled || slices.ContainsFunc(slices.Concat(p.failed, p.refused), p.noLongerWanted)
	}
	for slot, taken := range nodes.reserved {
		f.mark(slot, unreserved(f.usage[slot], taken))
	}
}

func newPlan(in Input, wanted reconcile.Result) *structs.Plan {
	plan := &structs.Plan{Job: in.Key, EvalID: in.EvalID, StateIndex: in.StateIndex, MayBurst: in.Config.MemoryOversubscription}
	if in.Job != nil {
		plan.JobIndex, plan.AllAtOnce = in.Job.ModifyIndex, in.Job.AllAtOnce || in.Job.Gang
	}
	for _, alloc := range wanted.Reinstated {
		plan.Reinstated = append(plan.Reinstated, alloc.ID)
	}
	for _, stop := range wanted.Stops {
		plan.Stops = append(plan.Stops, structs.Stop{AllocID: stop.Alloc.ID, Reason: stop.Reason, Slot: stop.Slot})
	}
	for _, update := range wanted.Updates {
		plan.Updates = append(plan.Updates, update.Alloc.ID)
	}
	return plan
}

// Steps lists the plan's changes for people, in order. It reads the nodes' names from the fleet that made the plan.
func (r *Result) Steps(fleet *Fleet) (steps []structs.Step) {
	byID := make(map[string]*structs.Allocation, len(r.input.Allocs))
	for _, alloc := range r.input.Allocs {
		byID[alloc.ID] = alloc
	}
	maps.Copy(byID, r.evicted)
	add := func(action structs.Action, id, reason string) {
		a := byID[id]
		steps = append(steps, structs.Step{
			Action: action, Job: a.Job.Key(), AllocID: id, Group: a.Group, Index: a.Index, NodeName: a.NodeName, Reason: reason,
		})
	}
	for _, stop := range r.Plan.Stops {
		add(structs.ActionStop, stop.AllocID, stop.Reason)
	}
	for _, id := range r.Plan.Updates {
		add(structs.ActionUpdate, id, structs.StatusAllocInPlace)
	}
	for _, p := range r.Plan.Placements {
		if p.StopReason != "" {
			add(structs.ActionStop, p.Previous, p.StopReason)
		}
		for _, id := range p.Evicts {
			add(structs.ActionEvict, id, "its priority is lower")
		}
		steps = append(steps, structs.Step{
			Action: structs.ActionPlace, Job: r.input.Key, Group: p.Group, Index: p.Index, NodeName: fleet.node(p.NodeID).Name,
		})
	}
	return steps
}
