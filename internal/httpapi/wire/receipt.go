package wire

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// JobReceipt answers a write to a job.
type JobReceipt struct {
	EvalID          string
	EvalCreateIndex uint64
	JobModifyIndex  uint64
	Warnings        string
	Index           uint64
}

// FromJobReceipt answers a write to a job.
func FromJobReceipt(r structs.Receipt) JobReceipt {
	return JobReceipt{
		EvalID: r.EvalID(), EvalCreateIndex: evalIndex(r), JobModifyIndex: r.JobModifyIndex,
		Warnings: fromWarnings(r.Warnings), Index: r.Index,
	}
}

// ChildReceipt answers a dispatch or a forced launch.
type ChildReceipt struct {
	DispatchedJobID string
	EvalID          string
	EvalCreateIndex uint64
	JobCreateIndex  uint64
	Index           uint64
}

// FromChildReceipt answers a dispatch or a forced launch. The child is nil if it is already gone.
func FromChildReceipt(r structs.Receipt, child *structs.Job) ChildReceipt {
	return ChildReceipt{r.ChildID, r.EvalID(), evalIndex(r), convert.OrZero(child).CreateIndex, r.Index}
}

// DeploymentReceipt answers a write to a deployment.
type DeploymentReceipt struct {
	EvalID                string
	EvalCreateIndex       uint64
	DeploymentModifyIndex uint64
	RevertedJobVersion    *uint64
	Index                 uint64
}

// FromDeploymentReceipt answers a write to a deployment.
func FromDeploymentReceipt(r structs.Receipt) DeploymentReceipt {
	return DeploymentReceipt{r.EvalID(), evalIndex(r), r.Index, r.RevertedTo, r.Index}
}

// AllocReceipt answers a write to an allocation.
type AllocReceipt struct {
	EvalID string
	Index  uint64
}

// FromAllocReceipt answers a write to an allocation.
func FromAllocReceipt(r structs.Receipt) AllocReceipt { return AllocReceipt{r.EvalID(), r.Index} }

// NodeReceipt answers a write to a node, or from one.
type NodeReceipt struct {
	EvalIDs         []string
	EvalCreateIndex uint64
	NodeModifyIndex uint64
	Warnings        string `json:",omitempty"`
	Index           uint64
}

// FromNodeReceipt answers a write to a node, or from one.
func FromNodeReceipt(r structs.Receipt) NodeReceipt {
	return NodeReceipt{
		EvalIDs: r.EvalIDs, EvalCreateIndex: evalIndex(r), NodeModifyIndex: r.Index, Warnings: fromWarnings(r.Warnings), Index: r.Index,
	}
}

func evalIndex(r structs.Receipt) uint64 {
	if len(r.EvalIDs) == 0 {
		return 0
	}
	return r.Index
}

// fromWarnings makes the one text in which Nomad's API carries warnings.
func fromWarnings(warnings []structs.Problem) string {
	list := strings.Join(convert.List(warnings, structs.Problem.String), "\n* ")
	switch len(warnings) {
	case 0:
		return ""
	case 1:
		return "1 warning:\n\n* " + list
	}
	return fmt.Sprintf("%d warnings:\n\n* %s", len(warnings), list)
}

// FromValidation returns the verdict on a job. A valid one has no refusal.
func FromValidation(warnings []structs.Problem, refusal error) *api.JobValidateResponse {
	out := &api.JobValidateResponse{DriverConfigValidated: true, Warnings: fromWarnings(warnings)}
	if refusal == nil {
		return out
	}
	out.Error, out.ValidationErrors = refusal.Error(), []string{refusal.Error()}
	if detailed, ok := errors.AsType[*structs.Error](refusal); ok && len(detailed.Problems) > 0 {
		out.ValidationErrors = convert.List(detailed.Problems, structs.Problem.String)
	}
	return out
}
