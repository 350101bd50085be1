//go:build unix

package agent_test

import (
	"context"
	"encoding/json"
	"io"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// cluster is a server, and the configuration of an agent for it.
type cluster struct {
	*testing.T
	server *server.Server
	link   *link
	job    structs.JobKey // whose allocations allocThat looks at
	config agent.Config
}

var jobKey = structs.JobKey{ID: "job"}

func newCluster(t *testing.T) *cluster { return newClusterWith(t, server.Config{}) }

func newClusterWith(t *testing.T, config server.Config) *cluster {
	t.Parallel()
	return buildCluster(t, config, &link{ttl: 60 * time.Millisecond}) // so that outages are soon noticed
}

func buildCluster(t *testing.T, config server.Config, link *link) *cluster {
	c := &cluster{T: t, link: link, job: jobKey}
	c.config = agent.Config{Server: c.link, DataDir: t.TempDir(), StopTasksOnClose: true, CPU: 4000, MemoryMB: 4096, EnableRawExec: true}
	c.replaceServer(config)
	return c
}

func (c *cluster) replaceServer(config server.Config) {
	s, err := server.New(config)
	must.NoError(c, err)
	c.Cleanup(func() { s.Close() })
	c.server = s
	c.link.connect(s)
}

func (c *cluster) startAgent() *agent.Agent {
	c.Helper()
	a, err := agent.Start(c.config)
	must.NoError(c, err)
	c.Cleanup(func() { must.NoError(c, a.Close()) })
	return a
}

// politeScript says "up", and on its signal says "bye" and exits with success.
const politeScript = `trap 'trap "" TERM; echo bye; exit 0' TERM; echo up; sleep 600 & wait`

// shellJob has one task, "main", that is neither restarted nor rescheduled.
func shellJob(kind structs.JobType, script string) *structs.Job {
	config, _ := json.Marshal(map[string]any{"command": "sh", "args": []string{"-c", script}})
	return &structs.Job{ID: jobKey.ID, Type: kind, Groups: []*structs.Group{{
		Name: "group", Count: 1, Reschedule: &structs.ReschedulePolicy{},
		Tasks: []*structs.Task{{
			Name: "main", Driver: "raw_exec", Config: config, KillSignal: "SIGTERM", KillTimeout: 30 * time.Second,
			Restart: &structs.RestartPolicy{Interval: time.Hour},
		}},
	}}}
}

func (c *cluster) submit(job *structs.Job) {
	c.Helper()
	_, err := c.server.SubmitJob(c.Context(), job, structs.SubmitOptions{})
	must.NoError(c, err)
}

// allocThat waits for one of the job's allocations to match.
func (c *cluster) allocThat(match func(*structs.Allocation) bool) *structs.Allocation {
	c.Helper()
	ctx, cancel := context.WithTimeout(c.Context(), time.Minute)
	defer cancel()
	for seen := uint64(0); ; {
		allocs, index, err := c.server.JobAllocations(ctx, c.job, structs.Wait{After: seen})
		must.NoError(c, err)
		for _, alloc := range allocs {
			if match(alloc) {
				return alloc
			}
		}
		seen = index
	}
}

func (c *cluster) allocIs(status structs.ClientStatus) *structs.Allocation {
	c.Helper()
	return c.allocThat(func(a *structs.Allocation) bool { return a.Client == status })
}

func isRunning(a *structs.Allocation) bool { return a.Client == structs.ClientRunning }

func isWaiting(a *structs.Allocation) bool { return eventOf(a, "Waiting") != "" }

// eventOf returns the message of the main task's event of that type, or "".
func eventOf(a *structs.Allocation, kind string) string {
	for _, event := range a.Tasks["main"].Events {
		if event.Type == kind {
			return event.Message
		}
	}
	return ""
}

func (c *cluster) until(condition func() bool) {
	c.Helper()
	must.Wait(c, wait.InitialSuccess(wait.BoolFunc(condition), wait.Timeout(time.Minute), wait.Gap(2*time.Millisecond)))
}

func (c *cluster) untilLink(condition func(*link) bool) {
	c.Helper()
	c.until(func() bool {
		c.link.mu.Lock()
		defer c.link.mu.Unlock()
		return condition(c.link)
	})
}

func (c *cluster) follow(a *agent.Agent, alloc *structs.Allocation) io.Reader {
	c.Helper()
	logs, err := remote.New(a).Logs(c.Context(), alloc.ID, structs.LogRequest{Task: "main", Follow: true})
	must.NoError(c, err)
	c.Cleanup(func() { logs.Close() })
	return logs
}

func (c *cluster) expect(logs io.Reader, want string) {
	c.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(logs, got)
	must.NoError(c, err)
	must.Eq(c, want, string(got))
}

func (c *cluster) expectEnd(logs io.Reader, want string) {
	c.Helper()
	rest, err := io.ReadAll(logs)
	must.NoError(c, err)
	must.Eq(c, want, string(rest))
}
