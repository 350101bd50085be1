package httpapi_test

import (
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

func (c *cluster) webDeployment() *api.Deployment {
	c.t.Helper()
	return got(c.Jobs().LatestDeployment("web", nil))(c.t)
}

func (c *cluster) reportRunning(allocID string, health structs.Health) {
	report := structs.AllocReport{ID: allocID, Status: structs.ClientRunning, Health: health}
	_, err := c.server.ReportAllocations(c.t.Context(), testutil.Auth("n1"), []structs.AllocReport{report})
	must.NoError(c.t, err)
}

// runStable rolls out one allocation of "web" on n1.
func (c *cluster) runStable() {
	c.run(job("web", 1))
	c.reportRunning(c.webAllocs()[0].ID, structs.Healthy)
	c.awaitSuccess()
}

func (c *cluster) awaitSuccess() {
	d := c.webDeployment()
	for d.Status == api.DeploymentStatusRunning {
		d = got(c.Deployments().Info(d.ID, &api.QueryOptions{WaitIndex: d.ModifyIndex}))(c.t)
	}
	must.Eq(c.t, api.DeploymentStatusSuccessful, d.Status)
}

func canaryVersion() *api.Job {
	next := job("web", 1, testutil.Memory(200))
	update := next.TaskGroups[0].Update
	update.Canary, update.AutoRevert = new(1), new(true)
	return next
}

func TestCanaryFromPlanToPromotion(t *testing.T) {
	c := newCluster(t, "n1")
	c.runStable()
	plan := got(c.Jobs().Plan(canaryVersion(), true, nil))(t)
	must.Eq(t, 1, plan.Annotations.DesiredTGUpdates["app"].Canary)
	must.Eq(t, 1, plan.Diff.TaskGroups[0].Updates["canary"])

	evalID := c.run(canaryVersion()).EvalID
	d := c.webDeployment()
	must.Eq(t, d.ID, got(c.Evaluations().Info(evalID, nil))(t).DeploymentID)
	must.Eq(t, "Deployment is running but requires manual promotion", d.StatusDescription)
	members := got(c.Deployments().Allocations(d.ID, nil))(t)
	must.Len(t, 1, members)
	canary := got(c.Allocations().Info(members[0].ID, nil))(t)
	must.Eq(t, d.ID, canary.DeploymentID)
	must.Eq(t, &api.AllocDeploymentStatus{Canary: true}, canary.DeploymentStatus)
	must.Eq(t, []string{canary.ID}, d.TaskGroups["app"].PlacedCanaries)
	must.False(t, d.TaskGroups["app"].RequireProgressBy.IsZero())

	_, _, err := c.Deployments().PromoteAll(d.ID, nil)
	mustRefuse(t, err, 409, "healthy")
	c.reportRunning(canary.ID, structs.HealthUnset)
	got(c.Deployments().SetAllocHealth(d.ID, []string{canary.ID}, nil, nil))(t)
	c.await(got(c.Deployments().PromoteGroups(d.ID, []string{"app"}, nil))(t).EvalID)
	c.awaitSuccess()
	must.Eq(t, &api.AllocDeploymentStatus{Healthy: new(true)}, got(c.Allocations().Info(canary.ID, nil))(t).DeploymentStatus)
	must.True(t, *got(c.Jobs().Info("web", nil))(t).Stable)

	must.Len(t, 2, c.keys("/v1/deployments"))
	must.Eq(t, []string{d.ID}, c.keys("/v1/deployments?prefix="+d.ID[:13]))
	must.SliceEmpty(t, c.keys("/v1/deployments?namespace=other"))
	must.Eq(t, d.ID, c.keys("/v1/job/web/deployments")[0])
	c.send("PUT /v1/search", `{"Context":"deployment","Prefix":"`+d.ID[:8]+`"}`).mustBe(t, 200, d.ID)
}

func TestPauseFailAndRevert(t *testing.T) {
	c := newCluster(t, "n1")
	c.runStable()
	c.run(canaryVersion())
	id := c.webDeployment().ID
	got(c.Deployments().Pause(id, true, nil))(t)
	must.Eq(t, api.DeploymentStatusPaused, c.webDeployment().Status)
	must.True(t, c.webDeployment().TaskGroups["app"].RequireProgressBy.IsZero())
	got(c.Deployments().Pause(id, false, nil))(t)
	must.Eq(t, api.DeploymentStatusRunning, c.webDeployment().Status)
	must.Eq(t, new(uint64(0)), got(c.Deployments().Fail(id, nil))(t).RevertedJobVersion)
	c.send("PUT /v1/deployment/fail/"+id, "").mustBe(t, 409, "failed")

	got(c.Jobs().Stable("web", 0, false, nil))(t)
	got(c.Jobs().Stable("web", 1, true, nil))(t)
	versions, _, _, err := c.Jobs().Versions("web", false, nil)
	must.NoError(t, err)
	must.Eq(t, []bool{true, false}, []bool{*versions[1].Stable, *versions[2].Stable})

	_, _, err = c.Jobs().Revert("web", 1, new(uint64(1)), nil, "", "")
	mustRefuse(t, err, 409, "at version 2")
	c.await(got(c.Jobs().Revert("web", 1, new(uint64(2)), nil, "", ""))(t).EvalID)
	must.Eq(t, versions[1].TaskGroups, got(c.Jobs().Info("web", nil))(t).TaskGroups)
}
