package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// Evaluation is Nomad's, with what it waits for.
type Evaluation struct {
	api.Evaluation
	FailedTGAllocs map[string]*Failure
	Cause          structs.WaitCause `json:",omitempty"`
}

// Failure is why some allocations of a group were not placed.
type Failure struct {
	api.AllocationMetric
	Held string `json:",omitempty"` // what kept some from looking for a node at all
}

// FromEvaluation returns an evaluation.
func FromEvaluation(e *structs.Evaluation) *Evaluation {
	return &Evaluation{Cause: e.Cause, FailedTGAllocs: convert.Values(e.Failures, fromFailure), Evaluation: api.Evaluation{
		ID: e.ID, Namespace: e.Job.Namespace, JobID: e.Job.ID, NodeID: e.NodeID, DeploymentID: e.DeploymentID,
		Type: string(e.Type), Priority: e.Priority, TriggeredBy: string(e.TriggeredBy), WaitUntil: e.WaitUntil,
		Status: string(e.Status), StatusDescription: e.Description,
		PreviousEval: e.PreviousEval, NextEval: e.NextEval, BlockedEval: e.BlockedEval,
		QueuedAllocations: convert.Values(e.Failures, func(f *structs.PlacementFailure) int { return f.Unplaced }),
		CreateIndex:       e.CreateIndex, ModifyIndex: e.ModifyIndex,
		CreateTime: fromTime(e.CreateTime), ModifyTime: fromTime(e.ModifyTime),
	}}
}

// FromEvaluationStub returns an evaluation as it is shown beside a related one.
func FromEvaluationStub(eval *structs.Evaluation) *api.EvaluationStub {
	e := FromEvaluation(eval)
	return &api.EvaluationStub{
		ID: e.ID, Namespace: e.Namespace, JobID: e.JobID, NodeID: e.NodeID, DeploymentID: e.DeploymentID,
		Type: e.Type, Priority: e.Priority, TriggeredBy: e.TriggeredBy, WaitUntil: e.WaitUntil,
		Status: e.Status, StatusDescription: e.StatusDescription,
		PreviousEval: e.PreviousEval, NextEval: e.NextEval, BlockedEval: e.BlockedEval,
		CreateIndex: e.CreateIndex, ModifyIndex: e.ModifyIndex, CreateTime: e.CreateTime, ModifyTime: e.ModifyTime,
	}
}

func fromFailure(f *structs.PlacementFailure) *Failure {
	return &Failure{Held: f.Held, AllocationMetric: api.AllocationMetric{
		CoalescedFailures: max(0, f.Unplaced-1), // those after the first
		NodePool:          f.NodePool, NodesInPool: f.NodesInPool,
		NodesEvaluated: total(f.NodesAvailable), NodesAvailable: f.NodesAvailable,
		NodesFiltered: total(f.Filtered), ConstraintFiltered: f.Filtered, ClassFiltered: f.FilteredClasses,
		NodesExhausted: total(f.Exhausted), DimensionExhausted: f.Exhausted, ClassExhausted: f.ExhaustedClasses,
	}}
}

func total(counts map[string]int) (sum int) {
	for _, count := range counts {
		sum += count
	}
	return sum
}
