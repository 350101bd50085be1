package client_test

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

func (r *rig) deployment() *structs.Deployment {
	all, _, err := r.JobDeployments(r.t.Context(), web, atOnce)
	must.NoError(r.t, err)
	return all[len(all)-1]
}

// turnHealthy reports every allocation of "web" healthy, and waits for its deployment to end.
func (r *rig) turnHealthy() {
	var reports []structs.AllocReport
	for _, alloc := range r.allocs() {
		reports = append(reports, structs.AllocReport{ID: alloc.ID, Status: structs.ClientRunning, Health: structs.Healthy})
	}
	r.settle(r.ReportAllocations(r.t.Context(), node, reports))
	for d := r.deployment(); d.Active(); {
		var err error
		d, _, err = r.Deployment(r.t.Context(), d.ID, structs.Wait{After: d.ModifyIndex})
		must.NoError(r.t, err)
	}
}

func TestDeploymentsAndVersions(t *testing.T) {
	r, ctx := newRig(t, ""), t.Context()
	r.turnHealthy()
	r.settle(r.SubmitJob(ctx, testutil.Job("web", 2, func(j *structs.Job) {
		j.SetDefaults()
		j.Groups[0].Update.Canary, j.Groups[0].Update.AutoRevert = 1, true
	}), structs.SubmitOptions{}))
	id, canary := r.deployment().ID, r.allocs()[2].ID

	r.settle(r.PauseDeployment(ctx, id))
	must.EqOp(t, structs.DeploymentPaused, read(t, id, r.Deployment, r.server.Deployment).Status)
	r.settle(r.ResumeDeployment(ctx, id))
	r.settle(r.ReportAllocations(ctx, node, []structs.AllocReport{{ID: canary, Status: structs.ClientRunning}}))
	r.settle(r.SetAllocationHealth(ctx, id, structs.HealthVerdicts{Healthy: []string{canary}}))
	r.settle(r.PromoteDeployment(ctx, id, structs.PromoteOptions{Groups: []string{"app"}}))
	must.True(t, r.deployment().Groups[0].Promoted)
	failed, err := r.FailDeployment(ctx, id)
	r.settle(failed, err)
	must.Eq(t, new(uint64(0)), failed.RevertedTo)

	r.settle(r.SetJobStability(ctx, structs.StabilityRequest{Job: web, Version: 1, Stable: true}))
	r.settle(r.RevertJob(ctx, structs.RevertRequest{Job: web, Version: 1}))
	history, _, err := r.JobHistory(ctx, web, atOnce)
	must.NoError(t, err)
	must.SliceLen(t, 4, history)
	must.True(t, history[2].Stable)
	must.Eq(t, history[2].Job.Groups, history[0].Job.Groups)
}

func TestChildrenAndCollection(t *testing.T) {
	r, ctx := newRig(t, ""), t.Context()
	batch := testutil.Type(structs.JobTypeBatch)
	template := testutil.Job("resize", 1, batch, func(j *structs.Job) { j.Parameterized = &structs.Parameterized{} })
	yearly := testutil.Job("report", 0, batch, func(j *structs.Job) { j.Periodic = &structs.Periodic{Crons: []string{"@yearly"}} })
	r.settle(r.SubmitJob(ctx, template, structs.SubmitOptions{}))
	r.settle(r.SubmitJob(ctx, yearly, structs.SubmitOptions{}))

	dispatched, err := r.DispatchJob(ctx, structs.DispatchRequest{Job: template.Key(), Payload: []byte{0, 255}})
	r.settle(dispatched, err)
	must.Eq(t, []byte{0, 255}, read(t, structs.JobKey{ID: dispatched.ChildID}, r.Job, r.server.Job).Origin.Payload)

	launched, err := r.LaunchJob(ctx, yearly.Key())
	r.settle(launched, err)
	must.StrHasPrefix(t, "report/periodic-", launched.ChildID)
	r.settle(r.CollectGarbage(ctx))
	_, _, err = r.Job(ctx, structs.JobKey{ID: launched.ChildID}, atOnce)
	must.ErrorIs(t, err, structs.ErrNotFound)
}

func TestDrains(t *testing.T) {
	r, ctx := newRig(t, ""), t.Context()
	receipt, err := r.DrainNode(ctx, node.ID, structs.DrainOptions{Deadline: time.Hour})
	r.settle(receipt, err)
	must.SliceLen(t, 1, receipt.Warnings)
	must.EqOp(t, time.Hour, read(t, node.ID, r.Node, r.server.Node).Drain.Deadline)
	r.settle(r.CancelDrain(ctx, node.ID, structs.CancelDrainOptions{MarkEligible: true}))
	after := read(t, node.ID, r.Node, r.server.Node)
	must.False(t, after.Draining() || after.Ineligible)
}

func TestEventsKeepTheirAllocationsJobs(t *testing.T) {
	r, ctx := newRig(t, ""), t.Context()
	filter := structs.EventFilter{Topics: map[structs.EventTopic][]string{structs.TopicJob: nil, structs.TopicAllocation: {"web"}}}
	events, next, err := r.Events(ctx, filter, structs.Wait{After: 1})
	must.NoError(t, err)
	want, wantNext, err := r.server.Events(ctx, filter, structs.Wait{After: 1})
	must.NoError(t, err)
	must.Eq(t, want, events)
	must.EqOp(t, wantNext, next)
	must.SliceLen(t, 3, events)
	must.Eq(t, events[0].Job, events[2].Allocation.Job)
}
