package sim_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/structs"
)

func TestTheOperatorCallsThatNoScriptMakes(t *testing.T) {
	cluster := sim.New(sim.Config{})
	accepted := func(_ structs.Receipt, err error) {
		t.Helper()
		must.NoError(t, err)
	}
	accepted(cluster.PutNodePool(structs.NodePool{Name: "gpu"}))
	must.NotNil(t, cluster.State().NodePool("gpu"))

	must.NoError(t, cluster.AddNode("a", testutil.NodeSpec()))
	accepted(cluster.SubmitJob(testutil.Job("web", 1), structs.SubmitOptions{}))
	web := structs.JobKey{ID: "web"}.OrDefault()
	accepted(cluster.SetJobStability(structs.StabilityRequest{Job: web, Stable: true}))
	must.True(t, cluster.State().JobHistory(web)[0].Stable)

	alloc := cluster.State().JobAllocations(web)[0]
	accepted(cluster.SetAllocationHealth(alloc.DeploymentID, structs.HealthVerdicts{Unhealthy: []string{alloc.ID}}))
	must.EqOp(t, structs.Unhealthy, cluster.State().Allocation(alloc.ID).Health)
}
