package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// AllocStubs says what a list of allocations shows of each.
type AllocStubs struct {
	Resources  bool
	TaskStates bool
}

// FromAllocation returns an allocation as it is listed.
func (o AllocStubs) FromAllocation(st *state.Snapshot, a *structs.Allocation) *AllocStub {
	out := o.withoutResources(a)
	if o.Resources {
		out.AllocatedResources = fromAllocated(st, a)
	}
	return out
}

// In returns [AllocStubs.FromAllocation] for the allocations of one state.
func (o AllocStubs) In(st *state.Snapshot) func(*structs.Allocation) *AllocStub {
	return func(a *structs.Allocation) *AllocStub { return o.FromAllocation(st, a) }
}

func (o AllocStubs) withoutResources(a *structs.Allocation) *AllocStub {
	out := &AllocStub{OwnAllocation: o.ownFields(a), AllocationListStub: api.AllocationListStub{
		ID: a.ID, Name: a.Name(), EvalID: a.EvalID, NodeID: a.NodeID, NodeName: a.NodeName,
		Namespace: a.Job.Namespace, JobID: a.Job.ID, JobType: string(a.Job.Type), JobVersion: a.Job.Version, TaskGroup: a.Group,
		DesiredStatus: string(a.Desired), DesiredDescription: a.DesiredDescription,
		ClientStatus: string(a.Client), ClientDescription: a.ClientDescription,
		DeploymentStatus: fromHealth(a), RescheduleTracker: fromRetries(a.Retries),
		NextAllocation: a.Next, FollowupEvalID: a.Noted().FollowupEvalID, PreemptedByAllocation: a.PreemptedBy(),
		CreateIndex: a.CreateIndex, ModifyIndex: a.ModifyIndex, CreateTime: fromTime(a.CreateTime), ModifyTime: fromTime(a.ModifyTime),
	}}
	if o.TaskStates {
		out.TaskStates = convert.Values(a.Tasks, fromTaskState)
	}
	return out
}

// nomadStub is for the replies whose lists hold only Nomad's fields.
func nomadStub(a *structs.Allocation) *api.AllocationListStub {
	return &AllocStubs{}.withoutResources(a).AllocationListStub
}

// FromAllocations returns a converter of allocations with their jobs, which
// converts each version of a job only once.
func FromAllocations(st *state.Snapshot) func(*structs.Allocation) *Allocation {
	firstOf := map[*structs.Job]*Allocation{}
	return func(a *structs.Allocation) *Allocation {
		out := withoutJob(st, a)
		if first := firstOf[a.Job]; first != nil {
			out.Job, out.ownJob = first.Job, first.ownJob
		} else {
			out.SetJob(FromJob(st, a.Job))
			firstOf[a.Job] = out
		}
		return out
	}
}

// FromAssigned returns a converter for a node's list, in which each job has only
// the allocation's group. A job of many groups would otherwise be sent whole with each.
func FromAssigned(st *state.Snapshot) func(*structs.Allocation) any {
	return func(a *structs.Allocation) any {
		out := withoutJob(st, a)
		out.SetJob(FromJob(st, a.Job.Only(a.Group)))
		return out.ForJSON()
	}
}

func withoutJob(st *state.Snapshot, a *structs.Allocation) *Allocation {
	s := AllocStubs{Resources: true, TaskStates: true}.FromAllocation(st, a)
	out := &Allocation{OwnAllocation: s.OwnAllocation, Allocation: api.Allocation{
		ID: s.ID, Name: s.Name, EvalID: s.EvalID, NodeID: s.NodeID, NodeName: s.NodeName,
		Namespace: s.Namespace, JobID: s.JobID, TaskGroup: s.TaskGroup,
		DesiredStatus: s.DesiredStatus, DesiredDescription: s.DesiredDescription, DesiredTransition: fromTransition(a),
		ClientStatus: s.ClientStatus, ClientDescription: s.ClientDescription, TaskStates: s.TaskStates,
		DeploymentID: a.DeploymentID, DeploymentStatus: s.DeploymentStatus, RescheduleTracker: s.RescheduleTracker,
		PreviousAllocation: a.Previous, NextAllocation: s.NextAllocation, FollowupEvalID: s.FollowupEvalID,
		AllocatedResources: s.AllocatedResources, PreemptedByAllocation: s.PreemptedByAllocation,
		Metrics: fromScore(a), CreateIndex: s.CreateIndex, ModifyIndex: s.ModifyIndex, AllocModifyIndex: s.ModifyIndex,
		CreateTime: s.CreateTime, ModifyTime: s.ModifyTime,
	}}
	out.Resources, out.TaskResources = olderResources(a.Size, s.AllocatedResources) //nolint:staticcheck // Nomad's CLI panics without them.
	return out
}

// fromScore describes the one node whose score is kept. With none evaluated,
// Nomad's CLI would say that no node was eligible.
func fromScore(a *structs.Allocation) *api.AllocationMetric {
	score := &api.NodeScoreMeta{NodeID: a.NodeID, NormScore: a.Score, Scores: map[string]float64{"score": a.Score}}
	return &api.AllocationMetric{NodesEvaluated: 1, ScoreMetaData: []*api.NodeScoreMeta{score}}
}

func fromTransition(a *structs.Allocation) (out api.DesiredTransition) {
	if a.Noted().NoShutdownDelay {
		out.NoShutdownDelay = new(true)
	}
	switch a.Wish {
	case structs.WishMigrate, structs.WishDrain:
		out.Migrate = new(true)
	case structs.WishRetry:
		out.ForceReschedule = new(true)
	default:
	}
	return out
}

func fromHealth(a *structs.Allocation) *api.AllocDeploymentStatus {
	switch {
	case a.Health != structs.HealthUnset:
		return &api.AllocDeploymentStatus{Canary: a.Canary, Healthy: new(a.Health == structs.Healthy)}
	case a.Canary:
		return &api.AllocDeploymentStatus{Canary: true}
	}
	return nil
}

func fromRetries(retries []structs.Retry) *api.RescheduleTracker {
	if len(retries) == 0 {
		return nil
	}
	return &api.RescheduleTracker{Events: convert.List(retries, func(r structs.Retry) *api.RescheduleEvent {
		return &api.RescheduleEvent{RescheduleTime: fromTime(r.Time), PrevAllocID: r.AllocID, PrevNodeID: r.NodeID}
	})}
}
