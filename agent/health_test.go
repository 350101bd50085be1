//go:build unix

package agent_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/structs"
)

var (
	quick  = structs.UpdatePolicy{MaxParallel: 1, MinHealthyTime: time.Millisecond}
	slower = structs.UpdatePolicy{MaxParallel: 1, MinHealthyTime: 300 * time.Millisecond}
)

func isJudged(a *structs.Allocation) bool { return a.Health != structs.HealthUnset }

// serviceWith returns versions of a job that differ only in what is updated in
// place. Its migrate block gives no verdict in a test's time.
func serviceWith(update structs.UpdatePolicy) *structs.Job {
	job := shellJob(structs.JobTypeService, "sleep 600")
	job.Groups[0].Update = &update
	job.Groups[0].Migrate = &structs.MigratePolicy{MaxParallel: 1, MinHealthyTime: time.Hour, HealthyDeadline: 2 * time.Hour}
	return job
}

func (c *cluster) updatedAlloc(match func(*structs.Allocation) bool) *structs.Allocation {
	c.Helper()
	return c.allocThat(func(a *structs.Allocation) bool { return a.Job.Version > 0 && match(a) })
}

// lateVerdict holds back the first report with a verdict, until it is let go.
type lateVerdict struct {
	agent.Server
	once        sync.Once
	held, letGo chan struct{}
}

func (l *lateVerdict) ReportAllocations(ctx context.Context, auth structs.NodeAuth, reports []structs.AllocReport) (structs.Receipt, error) {
	if slices.ContainsFunc(reports, func(r structs.AllocReport) bool { return r.Health != structs.HealthUnset }) {
		l.once.Do(func() {
			close(l.held)
			<-l.letGo
		})
	}
	return l.Server.ReportAllocations(ctx, auth, reports)
}

// raceUpdate has a healthy verdict on version 0 arrive after an update in place.
func (c *cluster) raceUpdate(update structs.UpdatePolicy) {
	late := &lateVerdict{Server: c.link, held: make(chan struct{}), letGo: make(chan struct{})}
	c.config.Server = late
	c.startAgent()
	c.submit(serviceWith(quick))
	defer close(late.letGo)
	<-late.held
	c.submit(serviceWith(update))
	c.updatedAlloc((*structs.Allocation).Live)
}

func TestUpdateThatJoinsADeploymentIsJudgedAfresh(t *testing.T) {
	c := newCluster(t)
	c.startAgent()
	c.submit(serviceWith(quick))
	first := c.allocThat((*structs.Allocation).Available)
	c.submit(serviceWith(slower))
	second := c.updatedAlloc((*structs.Allocation).Available)
	must.Eq(t, first.ID, second.ID)
	c.requireProvenAfresh(second)
}

func TestVerdictThatRacesAnUpdateDoesNotCountForItsDeployment(t *testing.T) {
	c := newCluster(t)
	c.raceUpdate(slower)
	c.requireProvenAfresh(c.updatedAlloc((*structs.Allocation).Available))
}

// requireProvenAfresh checks that the verdict took the whole of the slower policy's time.
func (c *cluster) requireProvenAfresh(alloc *structs.Allocation) {
	c.Helper()
	deployment, _, err := c.server.Deployment(c.Context(), alloc.DeploymentID, structs.Wait{})
	must.NoError(c, err)
	must.Eq(c, structs.DeploymentSuccessful, deployment.Status)
	must.GreaterEq(c, slower.MinHealthyTime, alloc.ModifyTime.Sub(deployment.CreateTime))
}

func TestVerdictSurvivesAnUpdateWithoutADeployment(t *testing.T) {
	c := newCluster(t)
	c.raceUpdate(structs.UpdatePolicy{MinHealthyTime: time.Hour, HealthyDeadline: 2 * time.Hour})
	must.Eq(t, "", c.updatedAlloc((*structs.Allocation).Available).DeploymentID)
}

func TestManualHealthIsTheOperatorsOnlyInADeployment(t *testing.T) {
	c := newCluster(t)
	c.startAgent()
	job := serviceWith(structs.UpdatePolicy{MaxParallel: 1, HealthCheck: "manual"})
	job.Groups[0].Migrate.MinHealthyTime = 0 // so either block's verdict would come with the start
	c.submit(job)
	member := c.allocThat(isRunning)
	must.False(t, isJudged(member))
	_, err := c.server.SetAllocationHealth(t.Context(), member.DeploymentID, structs.HealthVerdicts{Healthy: []string{member.ID}})
	must.NoError(t, err)

	_, err = c.server.StopAllocation(t.Context(), member.ID, structs.StopAllocationOptions{})
	must.NoError(t, err)
	next := c.allocThat(func(a *structs.Allocation) bool { return a.ID != member.ID && a.Available() })
	must.Eq(t, "", next.DeploymentID)
}
