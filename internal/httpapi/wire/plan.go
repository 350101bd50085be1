package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Plan is Nomad's answer to a dry run, with drover's decisions and their reasons.
type Plan struct {
	api.JobPlanResponse
	FailedTGAllocs map[string]*Failure
	Steps          []structs.Step
}

// FromDryRun returns what submitting a job would do.
func FromDryRun(st *state.Snapshot, run *structs.DryRun, withDiff bool) *Plan {
	out := &Plan{Steps: run.Steps, FailedTGAllocs: convert.Values(run.Failures, fromFailure), JobPlanResponse: api.JobPlanResponse{
		Annotations:        &api.PlanAnnotations{DesiredTGUpdates: convert.Values(run.Changes, fromChanges), PreemptedAllocs: evicted(st, run.Steps)},
		NextPeriodicLaunch: run.NextLaunch,
		Warnings:           fromWarnings(run.Warnings),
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

func evicted(st *state.Snapshot, steps []structs.Step) (victims []*api.AllocationListStub) {
	for _, step := range steps {
		if step.Action != structs.ActionEvict {
			continue
		}
		if alloc := st.Allocation(step.AllocID); alloc != nil {
			victims = append(victims, nomadStub(alloc))
		}
	}
	return victims
}

func fromChanges(c structs.GroupChanges) *api.DesiredUpdates {
	return &api.DesiredUpdates{
		Place: uint64(c.Place), Stop: uint64(c.Stop), Migrate: uint64(c.Migrate),
		InPlaceUpdate: uint64(c.InPlace), DestructiveUpdate: uint64(c.Destructive), Ignore: uint64(c.Ignore),
		Canary: uint64(c.Canary), Preemptions: uint64(c.Preemptions),
	}
}
