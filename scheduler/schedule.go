// Package scheduler turns one evaluation into a plan: it asks the reconciler
// what must change, and finds the best node for each new allocation.
//
// It has no clock and does no I/O. Given the same input, nodes and IDs, it
// makes the same plan.
package scheduler

import (
	"maps"
	"slices"
	"time"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Input is what an evaluation needs of the state, besides the [Fleet]. Its
// records never change, so the state may move on while it is scheduled.
type Input struct {
	Key        structs.JobKey
	Job        *structs.Job        // nil if it was purged
	Deployment *structs.Deployment // of that version, if it has one
	Allocs     []*structs.Allocation
	Claims     []*structs.VolumeClaim
	Config     structs.SchedulerConfig
	StateIndex uint64

	EvalID string
	Now    time.Time
	NewID  func() string
	// Tenants lists a node's allocations. Without it, nothing is preempted.
	Tenants func(nodeID string) []*structs.Allocation
	// VolumeUsers does too. Without it, volumes are taken to have no writers yet.
	VolumeUsers func(nodeID string) []*structs.Allocation
	// Others is a snapshot's view, for the budgets of what may be preempted, and for the nodes of planned moves.
	Others *state.View
	// Offers is the job's, by maintenance window.
	Offers map[string]*structs.Offer

	// These are all nil for a job that only the room on the nodes limits.
	Hold        *Hold
	Allowance   *structs.Holdings    // what its namespace's quota leaves
	Turn        *structs.Holdings    // what it may take before another namespace goes first
	Reservation *structs.Reservation // another job's, that binds it
	// Reserves asks for a reservation of its own, for whatever finds no room.
	Reserves bool

	vacating *vacating // nil unless this is a trial
	witness  *witness  // nil unless this is a diagnosis
}

// Gather reads the input for a job, or for a proposed version of it. The
// caller sets EvalID, Now, NewID and Offers, Tenants and Others if [Input.Preempts], and
// VolumeUsers if [Input.AsksForVolumes].
func Gather(view *state.View, key structs.JobKey, job *structs.Job) Input {
	in := Input{Key: key, Job: job, Allocs: view.JobAllocations(key), Config: view.SchedulerConfig(), StateIndex: view.Index()}
	if job != nil {
		in.Claims = view.JobVolumeClaims(key)
		in.Config = in.Config.In(view.NodePool(job.NodePool))
		if d := view.LatestDeployment(key); d != nil && d.JobIndex == job.ModifyIndex {
			in.Deployment = d
		}
	}
	return in
}

// Result is what an evaluation decided.
type Result struct {
	Plan        *structs.Plan
	Changes     map[string]structs.GroupChanges
	Failures    map[string]*structs.PlacementFailure
	Demand      *Demand              // nil unless some allocation found no node
	Reservation *structs.Reservation // if the input Reserves, and that could ever give it room
	Unfinished  bool                 // its turn ended, so the evaluation must be run again once the plan is committed

	input       Input
	postponed   []reconcile.Postponed
	unsettled   bool
	evicted     map[string]*structs.Allocation
	unreachable map[string]int // by group: the nodes named by the reconciler that had no place for it
}

// Schedule decides an evaluation. The fleet must be level with the input, and
// is left as it was.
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
	known := reconcile.Input{Job: in.Job, Deployment: in.Deployment, Allocs: in.Allocs, Nodes: nodes, Now: in.Now, Offers: in.Offers, MoveDue: nodes.moveDue}
	if in.vacating != nil {
		known.Vacating = in.vacating.nodes
	}
	wanted := reconcile.Reconcile(known)
	result := &Result{Plan: newPlan(in, wanted), Changes: wanted.Counts, input: in, postponed: wanted.Postponed, unsettled: wanted.Unsettled}
	if len(wanted.Places) > 0 {
		result.place(nodes, wanted)
	}
	if in.Hold == nil {
		result.Plan.Deployment = planDeployment(in, wanted.Targets, result.unreachable)
	}
	result.explainIdleGroups(nodes)
	return result
}

func (r *Result) place(nodes *nodeQueries, wanted reconcile.Result) {
	if r.input.Hold != nil {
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

// Steps lists the plan's changes for people, in order.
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
