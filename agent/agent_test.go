//go:build unix

package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// untilReleased holds a script until the test calls release.
const untilReleased = "until test -e released; do sleep 0.01; done"

func (c *cluster) folderOf(alloc *structs.Allocation) string {
	return filepath.Join(c.config.DataDir, "allocs", alloc.ID)
}

func (c *cluster) release(alloc *structs.Allocation) {
	must.NoError(c, os.WriteFile(filepath.Join(c.folderOf(alloc), "main", "released"), nil, 0o600))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestServiceRunsUntilItIsStopped(t *testing.T) {
	c := newCluster(t)
	c.config.Meta, c.config.Env = map[string]string{"rack": "r7"}, []string{"GREETING=hello"}
	a := c.startAgent()
	job := shellJob(structs.JobTypeService,
		`trap 'echo bye; exit' TERM; echo $GREETING ${meta.rack} $NOMAD_ADDR_http; sleep 600 & wait`)
	job.Groups[0].Network.Ports = []structs.Port{{Label: "http"}}
	job.Groups[0].Update = &structs.UpdatePolicy{MaxParallel: 1, MinHealthyTime: time.Millisecond}
	c.submit(job)

	alloc := c.allocThat(func(a *structs.Allocation) bool { return a.Health == structs.Healthy })
	must.Eq(t, a.NodeID(), alloc.NodeID)
	logs := c.follow(a, alloc)
	c.expect(logs, fmt.Sprintf("hello r7 127.0.0.1:%d\n", alloc.Claims.Ports[0].Port))

	_, err := c.server.StopJob(t.Context(), jobKey, structs.StopOptions{})
	must.NoError(t, err)
	c.expectEnd(logs, "bye\n")
	must.Eq(t, structs.ClientComplete, c.allocThat((*structs.Allocation).Finished).Client)
}

func TestNodeDescribesItself(t *testing.T) {
	c := newCluster(t)
	c.config = agent.Config{Server: c.link}
	c.startAgent()
	spec := c.link.registered
	must.Eq(t, spec.Attributes["unique.hostname"], spec.Name)
	must.Eq(t, runtime.GOOS, spec.Attributes["kernel.name"])
	must.Positive(t, min(spec.Capacity.CPU, spec.Capacity.MemoryMB, spec.Capacity.DiskMB, spec.TotalCores))
	must.False(t, spec.Drivers["raw_exec"].Detected)
	must.MapNotContainsKey(t, spec.Attributes, "driver.raw_exec")

	c.config = agent.Config{Server: c.link, CPU: 900, MemoryMB: 2, Reserved: structs.Size{CPU: 100}, EnableRawExec: true}
	c.startAgent()
	must.MapContainsKeys(t, c.link.registered.Attributes, []string{"driver.raw_exec"})
	must.Eq(t, "800", c.link.registered.Attributes["cpu.usablecompute"])
	must.Eq(t, "2097152", c.link.registered.Attributes["memory.totalbytes"])
}

func TestDataDirKeepsOneIdentityForOneAgent(t *testing.T) {
	c := newCluster(t)
	first := c.startAgent()
	identity := filepath.Join(c.config.DataDir, "node.json")
	must.FileMode(t, identity, 0o600)
	_, err := agent.Start(c.config)
	must.ErrorIs(t, err, structs.ErrConflict)

	must.NoError(t, first.Close())
	second := c.startAgent()
	must.Eq(t, first.NodeID(), second.NodeID())

	must.NoError(t, second.Close())
	must.NoError(t, os.WriteFile(identity, []byte("{"), 0o600))
	_, err = agent.Start(c.config)
	must.ErrorContains(t, err, "node.json is damaged")
}

func TestStartRefusesAFaultyNode(t *testing.T) {
	c := newCluster(t)
	for want, spoil := range map[string]func(*agent.Config){
		"Server is required": func(cfg *agent.Config) { cfg.Server = nil },
		"not an IP address":  func(cfg *agent.Config) { cfg.IP = "localhost" },
		"negative":           func(cfg *agent.Config) { cfg.MemoryMB = -1 },
		"datacenter":         func(cfg *agent.Config) { cfg.Datacenter = "dc*" },
	} {
		cfg := c.config
		spoil(&cfg)
		_, err := agent.Start(cfg)
		must.ErrorIs(t, err, structs.ErrInvalid)
		must.ErrorContains(t, err, want)
	}
	c.startAgent() // none of them has kept the lock
}

func TestReplacementWaitsForItsPredecessorToExit(t *testing.T) {
	c := newCluster(t)
	a := c.startAgent()
	c.submit(shellJob(structs.JobTypeService, `trap '' TERM; echo up; `+untilReleased))
	old := c.allocThat(isRunning)
	c.expect(c.follow(a, old), "up\n")

	c.submit(shellJob(structs.JobTypeService, "sleep 600"))
	c.allocThat(isWaiting)
	c.release(old)
	next := c.allocThat(func(a *structs.Allocation) bool { return a.ID != old.ID && isRunning(a) })
	old = c.allocThat((*structs.Allocation).Finished)
	must.False(t, next.Tasks["main"].StartedAt.Before(old.Tasks["main"].FinishedAt))
}

func TestCloseReportsUnfinishedWorkAsFailed(t *testing.T) {
	c := newCluster(t)
	a := c.startAgent()
	c.submit(shellJob(structs.JobTypeBatch, `trap 'exit 0' TERM; echo up; sleep 600 & wait`))
	c.expect(c.follow(a, c.allocThat(isRunning)), "up\n")
	must.NoError(t, a.Close())
	must.Eq(t, structs.ClientFailed, c.allocThat(func(*structs.Allocation) bool { return true }).Client)
}

func TestAgentOutlastsOutages(t *testing.T) {
	c := newCluster(t)
	c.link.connect(nil)
	c.startAgent()
	c.submit(shellJob(structs.JobTypeBatch, untilReleased))
	c.link.connect(c.server)
	alloc := c.allocThat(isRunning)

	c.link.connect(nil)
	c.release(alloc)
	c.untilLink(func(l *link) bool {
		return min(l.lostCalls["report"], l.lostCalls["heartbeat"], l.lostCalls["watch"]) >= 2
	})
	c.link.connect(c.server)
	must.Eq(t, structs.ClientComplete, c.allocThat((*structs.Allocation).Finished).Client)
}

func TestNextAgentReportsWhatTheLastCouldNot(t *testing.T) {
	c := newCluster(t)
	a := c.startAgent()
	c.submit(shellJob(structs.JobTypeBatch, "echo ran; "+untilReleased))
	alloc := c.allocThat(isRunning)
	c.link.connect(nil)
	c.release(alloc)
	c.expectEnd(c.follow(a, alloc), "ran\n")
	must.NoError(t, a.Close())
	stray := c.folderOf(&structs.Allocation{ID: "unlisted"})
	must.NoError(t, os.Mkdir(stray, 0o700))

	c.link.connect(c.server)
	a = c.startAgent()
	must.Eq(t, structs.ClientComplete, c.allocThat((*structs.Allocation).Finished).Client)
	c.expectEnd(c.follow(a, alloc), "ran\n")
	c.until(func() bool { return !exists(stray) })
}

func TestAgentJoinsAServerThatHasForgottenIt(t *testing.T) {
	c := newCluster(t)
	a := c.startAgent()
	c.submit(shellJob(structs.JobTypeService, "echo up; sleep 600"))
	orphan := c.allocThat(isRunning)
	logs := c.follow(a, orphan)
	c.expect(logs, "up\n")

	c.replaceServer(server.Config{})
	c.expectEnd(logs, "")
	c.until(func() bool { return !exists(c.folderOf(orphan)) })
	c.submit(shellJob(structs.JobTypeBatch, "true"))
	must.Eq(t, structs.ClientComplete, c.allocThat((*structs.Allocation).Finished).Client)
}

func TestLogRequests(t *testing.T) {
	c := newCluster(t)
	a := c.startAgent()
	c.submit(shellJob(structs.JobTypeBatch, "echo output; echo errors >&2"))
	id := c.allocThat((*structs.Allocation).Finished).ID
	for request, want := range map[structs.LogRequest]string{
		{Task: "main", Offset: 3}: "put\n",
		{Task: "main", Stream: structs.Stderr, Offset: 3, FromEnd: true}: "rs\n",
	} {
		logs, err := remote.New(a).Logs(t.Context(), id, request)
		must.NoError(t, err)
		c.expectEnd(logs, want)
		must.NoError(t, logs.Close())
	}
	for request, want := range map[structs.LogRequest]error{
		{Task: "../logs/main"}:         structs.ErrNotFound,
		{}:                             structs.ErrInvalid,
		{Task: "main", Stream: "../x"}: structs.ErrInvalid,
		{Task: "main", Offset: -1}:     structs.ErrInvalid,
	} {
		_, err := remote.New(a).Logs(t.Context(), id, request)
		must.ErrorIs(t, err, want)
	}
	_, err := remote.New(a).Logs(t.Context(), "..", structs.LogRequest{Task: "main"})
	must.ErrorIs(t, err, structs.ErrNotFound)
}
