//go:build linux

package agent_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// shop is a job whose service's check passes while the file exists.
type shop struct {
	*structs.Job
	task    *structs.Task
	service *structs.Service
	check   *structs.Check
}

func newShop(file string) shop {
	job := serviceWith(quick)
	job.Groups[0].Network.Ports = []structs.Port{{Label: "http"}}
	task := job.Groups[0].Tasks[0]
	task.Services = []structs.Service{{Name: "shop", Provider: "nomad", Port: "http", Checks: []structs.Check{{
		Name: "open", Type: "script", Command: "sh", Args: []string{"-c", "test -e " + file + " || exit 2"},
		Interval: time.Second, Timeout: 30 * time.Second,
	}}}}
	return shop{job, task, &task.Services[0], &task.Services[0].Checks[0]}
}

func (c *cluster) touch(file string) string {
	must.NoError(c, os.WriteFile(file, nil, 0o644))
	return file
}

func (c *cluster) instances() []structs.ServiceInstance {
	c.Helper()
	instances, _, err := c.server.Service(c.Context(), structs.ServiceKey{Name: "shop"}, structs.Wait{})
	must.NoError(c, err)
	return instances
}

// instanceThat waits for an instance of the shop to match.
func (c *cluster) instanceThat(match func(structs.ServiceInstance) bool) (found structs.ServiceInstance) {
	c.Helper()
	c.until(func() bool {
		instances := c.instances()
		i := slices.IndexFunc(instances, match)
		if i >= 0 {
			found = instances[i]
		}
		return i >= 0
	})
	return found
}

func hasStatus(status structs.CheckStatus) func(structs.ServiceInstance) bool {
	return func(i structs.ServiceInstance) bool { return i.Status() == status }
}

func hasTag(tag string) func(structs.ServiceInstance) bool {
	return func(i structs.ServiceInstance) bool { return slices.Contains(i.Tags, tag) }
}

func isReattached(a *structs.Allocation) bool { return eventOf(a, "Reattached") != "" }

func TestChecksFeedHealthAndTheCatalog(t *testing.T) {
	c := newCluster(t)
	a := c.startAgent()
	open := filepath.Join(t.TempDir(), "open")
	c.submit(newShop(open).Job)

	instance := c.instanceThat(hasStatus(structs.CheckFailing))
	alloc := c.allocThat(isRunning)
	must.False(t, isJudged(alloc))
	must.Eq(t, alloc.Claims.Ports[0].Port, instance.Port)
	results, err := remote.New(a).Checks(t.Context(), alloc.ID)
	must.NoError(t, err)
	must.Eq(t, "exit code 2", results[0].Output)

	c.touch(open)
	c.allocThat((*structs.Allocation).Available)
	must.Eq(t, structs.CheckPassing, c.instances()[0].Status())
}

func TestCanaryIsGatedByItsChecksAndTaggedUntilPromoted(t *testing.T) {
	c := newCluster(t)
	c.startAgent()
	version := func(file string) *structs.Job {
		s := newShop(file)
		s.task.Env = map[string]string{"FILE": file}
		s.Groups[0].Update.Canary, s.service.Tags, s.service.CanaryTags = 1, []string{"live"}, []string{"canary"}
		return s.Job
	}
	c.submit(version(c.touch(filepath.Join(t.TempDir(), "old"))))
	c.allocThat((*structs.Allocation).Available)
	open := filepath.Join(t.TempDir(), "new")
	c.submit(version(open))
	must.Eq(t, []string{"canary"}, c.instanceThat(hasStatus(structs.CheckFailing)).Tags)
	canary := c.updatedAlloc(isRunning)
	_, err := c.server.PromoteDeployment(t.Context(), canary.DeploymentID, structs.PromoteOptions{})
	must.ErrorContains(t, err, "healthy")

	c.touch(open)
	c.updatedAlloc((*structs.Allocation).Available)
	_, err = c.server.PromoteDeployment(t.Context(), canary.DeploymentID, structs.PromoteOptions{})
	must.NoError(t, err)
	promoted := c.instanceThat(func(i structs.ServiceInstance) bool { return i.AllocID == canary.ID && hasTag("live")(i) })
	must.Eq(t, structs.CheckPassing, promoted.Status())
	c.until(func() bool { return len(c.instances()) == 1 })
}

func TestUpdateInPlaceIsJudgedByItsOwnChecks(t *testing.T) {
	c := newCluster(t)
	c.startAgent()
	c.submit(newShop("/").Job)
	first := c.allocThat((*structs.Allocation).Available)
	broken := newShop("/missing")
	broken.Groups[0].Update.MinHealthyTime, broken.Groups[0].Update.HealthyDeadline = time.Nanosecond, time.Second
	c.submit(broken.Job)
	judged := c.updatedAlloc(isJudged)
	must.Eq(t, first.ID, judged.ID)
	must.Eq(t, structs.Unhealthy, judged.Health)
	must.StrContains(t, eventOf(judged, "Alloc Unhealthy"), `check "open" of service "shop"`)
}

func TestCheckRestartSpendsTheRestartPolicy(t *testing.T) {
	c := newCluster(t)
	c.startAgent()
	s := newShop("/missing")
	s.check.Restart, s.task.Restart.Attempts = &structs.CheckRestart{Limit: 1, Grace: time.Millisecond}, 1
	c.submit(s.Job)
	ended := c.allocThat((*structs.Allocation).Finished)
	must.Eq(t, structs.ClientFailed, ended.Client)
	must.Eq(t, 1, ended.Tasks["main"].Restarts)
	must.StrContains(t, eventOf(ended, "Restart Signaled"), "check_restart limit of 1: exit code 2")
	must.SliceEmpty(t, c.instances())
}

func TestServicesSeeWhatTemplatesAddToTheEnvironment(t *testing.T) {
	c := newCluster(t)
	c.startAgent()
	s := newShop("/")
	s.task.Templates = []structs.Template{{Data: "DOMAIN=" + readsColour, Destination: "secrets/env", Env: true}}
	s.service.Tags = []string{"${DOMAIN}.example"}
	c.submit(s.Job)
	for _, colour := range []string{"red", "blue"} {
		c.setColour(colour)
		c.instanceThat(hasTag(colour + ".example"))
	}
}

func TestRestartOfTheAgentLeavesTheCatalogAlone(t *testing.T) {
	c := newClusterWith(t, server.Config{RPCAddr: "127.0.0.1:0"})
	open := c.touch(filepath.Join(t.TempDir(), "open"))
	s := newShop(open)
	s.check.InitialStatus, s.check.SuccessBeforePassing = "critical", 2
	s.task.Templates = []structs.Template{{Data: "DOMAIN=example", Destination: "secrets/env", Env: true}}
	s.service.Tags = []string{"${DOMAIN}"}
	s.Groups[0].Services = []structs.Service{
		{Name: "shop", Provider: "nomad", Port: "http"},
		{Name: "shop", Provider: "nomad", Address: "${meta.none}"}, // cannot be registered, which holds nothing back
	}
	kill := c.spawnAgent()
	c.submit(s.Job)
	defer c.stopAndAwait()
	c.allocThat((*structs.Allocation).Available)
	before := c.instances()
	must.Len(t, 2, before)

	kill()
	c.spawnAgent()
	alloc := c.allocThat(isReattached)
	c.until(func() bool {
		results, err := remote.New(c.server).Checks(t.Context(), alloc.ID)
		return err == nil && len(results) == 1 && results[0].Output == "exit code 0"
	})
	must.Eq(t, before, c.instances()) // down to their indexes

	must.NoError(t, os.Remove(open))
	c.instanceThat(hasStatus(structs.CheckFailing))
}

// stopAndAwait leaves no task behind an agent that will be killed.
func (c *cluster) stopAndAwait() {
	c.Helper()
	_, err := c.server.StopJob(c.Context(), c.job, structs.StopOptions{})
	must.NoError(c, err)
	c.allocThat((*structs.Allocation).Finished)
}
