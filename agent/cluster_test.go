//go:build unix

package agent_test

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// link is an agent's connection to a real server, which a test can cut or move.
type link struct {
	ttl time.Duration // given to the agent in place of the server's

	mu         sync.Mutex
	server     *server.Server // nil while cut
	current    context.Context
	interrupt  context.CancelFunc
	registered structs.NodeSpec
	lostCalls  map[string]int
}

func (l *link) connect(s *server.Server) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.interrupt != nil {
		l.interrupt()
	}
	l.server, l.lostCalls = s, map[string]int{}
	l.current, l.interrupt = context.WithCancel(context.Background())
}

func (l *link) call(ctx context.Context, name string, do func(context.Context, *server.Server) error) error {
	l.mu.Lock()
	s, current := l.server, l.current
	if s == nil {
		l.lostCalls[name]++
	}
	l.mu.Unlock()
	if s == nil {
		return structs.ErrUnavailable
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(current, cancel)()
	return do(ctx, s)
}

func (l *link) RegisterNode(ctx context.Context, auth structs.NodeAuth, spec structs.NodeSpec) (receipt structs.Receipt, err error) {
	l.mu.Lock()
	l.registered = spec
	l.mu.Unlock()
	err = l.call(ctx, "register", func(ctx context.Context, s *server.Server) error {
		receipt, err = s.RegisterNode(ctx, auth, spec)
		return err
	})
	return receipt, err
}

// Heartbeat shortens the TTL, so that the agent sends many.
func (l *link) Heartbeat(ctx context.Context, auth structs.NodeAuth) (time.Duration, error) {
	return l.ttl, l.call(ctx, "heartbeat", func(ctx context.Context, s *server.Server) error {
		_, err := s.Heartbeat(ctx, auth)
		return err
	})
}

func (l *link) AssignedAllocations(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) (allocs []*structs.Allocation, index uint64, err error) {
	err = l.call(ctx, "watch", func(ctx context.Context, s *server.Server) error {
		allocs, index, err = s.AssignedAllocations(ctx, auth, wait)
		return err
	})
	return allocs, index, err
}

func (l *link) ReportAllocations(ctx context.Context, auth structs.NodeAuth, reports []structs.AllocReport) (receipt structs.Receipt, err error) {
	err = l.call(ctx, "report", func(ctx context.Context, s *server.Server) error {
		receipt, err = s.ReportAllocations(ctx, auth, reports)
		return err
	})
	return receipt, err
}

func (l *link) Lookup(ctx context.Context, auth structs.NodeAuth, lookup structs.Lookup, wait structs.Wait) (found structs.Found, index uint64, err error) {
	err = l.call(ctx, "lookup", func(ctx context.Context, s *server.Server) error {
		found, index, err = s.Lookup(ctx, auth, lookup, wait)
		return err
	})
	return found, index, err
}

func (l *link) AssignedVolumes(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) (volumes structs.NodeVolumes, index uint64, err error) {
	err = l.call(ctx, "volumes", func(ctx context.Context, s *server.Server) error {
		volumes, index, err = s.AssignedVolumes(ctx, auth, wait)
		return err
	})
	return volumes, index, err
}

func (l *link) ReportVolume(ctx context.Context, auth structs.NodeAuth, report structs.VolumeReport) (receipt structs.Receipt, err error) {
	err = l.call(ctx, "report volume", func(ctx context.Context, s *server.Server) error {
		receipt, err = s.ReportVolume(ctx, auth, report)
		return err
	})
	return receipt, err
}

func (l *link) ServeNode(ctx context.Context, auth structs.NodeAuth, serve func(context.Context, structs.NodeCall, net.Conn)) error {
	return l.call(ctx, "serve", func(ctx context.Context, s *server.Server) error { return s.ServeNode(ctx, auth, serve) })
}

func (l *link) ACLEnabled(ctx context.Context) (on bool, err error) {
	err = l.call(ctx, "acl", func(ctx context.Context, s *server.Server) error {
		on, err = s.ACLEnabled(ctx)
		return err
	})
	return on, err
}

func (l *link) JudgeAgentRequest(ctx context.Context, auth structs.NodeAuth, request structs.AgentRequest) error {
	return l.call(ctx, "judge", func(ctx context.Context, s *server.Server) error { return s.JudgeAgentRequest(ctx, auth, request) })
}

func (l *link) WorkloadToken(ctx context.Context, auth structs.NodeAuth, task structs.TaskRef) (token string, err error) {
	err = l.call(ctx, "token", func(ctx context.Context, s *server.Server) error {
		token, err = s.WorkloadToken(ctx, auth, task)
		return err
	})
	return token, err
}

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
	c := &cluster{T: t, link: &link{ttl: 60 * time.Millisecond}, job: jobKey}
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
