package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/structs"
)

// Plan is Nomad's answer to a dry run, with drover's decisions and their reasons.
type Plan struct {
	api.JobPlanResponse
	Steps []structs.Step
}

// FromDryRun returns what submitting a job would do.
func FromDryRun(run *structs.DryRun, withDiff bool) *Plan {
	out := &Plan{Steps: run.Steps, JobPlanResponse: api.JobPlanResponse{
		Annotations:    &api.PlanAnnotations{DesiredTGUpdates: mappedValues(run.Changes, fromChanges)},
		FailedTGAllocs: mappedValues(run.Failures, fromFailure),
		Warnings:       fromWarnings(run.Warnings),
	}}
	if run.Current != nil {
		out.JobModifyIndex = run.Current.ModifyIndex
	}
	if withDiff {
		out.Diff = apijob.Diff(run.Current, run.Job)
		apijob.Annotate(out.Diff, run.Changes)
	}
	return out
}

func fromChanges(c structs.GroupChanges) *api.DesiredUpdates {
	return &api.DesiredUpdates{
		Place: uint64(c.Place), Stop: uint64(c.Stop), Migrate: uint64(c.Migrate),
		InPlaceUpdate: uint64(c.InPlace), DestructiveUpdate: uint64(c.Destructive), Ignore: uint64(c.Ignore),
	}
}
