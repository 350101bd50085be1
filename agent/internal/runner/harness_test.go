//go:build unix

package runner

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/process"
	"github.com/drover-sched/drover/agent/internal/taskenv"
	"github.com/drover-sched/drover/structs"
)

// harness is a node without a server. Its tasks write to one journal, which
// shows the order in which things happened.
type harness struct {
	*testing.T
	store   allocdir.Store
	journal string
	driver  driver.Driver

	displacedAllowance time.Duration
}

func newHarness(t *testing.T) *harness {
	t.Parallel()
	dir := t.TempDir()
	store, err := allocdir.Open(dir)
	must.NoError(t, err)
	return &harness{T: t, store: store, journal: filepath.Join(dir, "journal"), driver: process.RawExec{Enabled: true}}
}

// script is a task in which `say WORD` writes to the journal, and
// `hear WORD` waits for another task to.
func script(name, text string) *structs.Task {
	const prelude = `say() { echo $1 >>$JOURNAL; }; hear() { until grep -qsx $1 $JOURNAL; do sleep 0.01; done; }; `
	config, _ := json.Marshal(map[string]any{"command": "sh", "args": []string{"-c", prelude + text}})
	return &structs.Task{
		Name: name, Driver: process.RawExecName, Config: config,
		KillSignal: "SIGTERM", KillTimeout: time.Hour, Restart: &structs.RestartPolicy{},
	}
}

// daemon is a task that says NAME-up, and NAME-down when it is told to end.
func daemon(name string) *structs.Task {
	return script(name, "trap 'trap \"\" TERM; say "+name+"-down; exit 0' TERM; say "+name+"-up; hear never")
}

func hooked(task *structs.Task, hook structs.Hook, sidecar bool) *structs.Task {
	task.Lifecycle = structs.Lifecycle{Hook: hook, Sidecar: sidecar}
	return task
}

func allocOf(id string, kind structs.JobType, tasks ...*structs.Task) *structs.Allocation {
	job := &structs.Job{ID: "job", Type: kind, Groups: []*structs.Group{{Name: "group", Tasks: tasks}}}
	job.SetDefaults()
	return &structs.Allocation{ID: id, Job: job, Group: "group", Desired: structs.DesiredRun, Client: structs.ClientPending}
}

func (h *harness) config() Config {
	host := taskenv.Host{Node: &structs.Node{ID: "node"}, Inherited: []string{"JOURNAL=" + h.journal, "PATH=" + os.Getenv("PATH")}}
	return Config{
		Host:    func() taskenv.Host { return host },
		Drivers: map[string]driver.Driver{process.RawExecName: h.driver},
		Logger:  hclog.NewNullLogger(),
		Changed: func(*Runner) {},

		DisplacedAllowance: h.displacedAllowance,
	}
}

func (h *harness) start(alloc *structs.Allocation, after ...*Runner) *Runner {
	h.Helper()
	return h.enqueue(alloc, Queue{After: after})
}

func (h *harness) enqueue(alloc *structs.Allocation, queue Queue) *Runner {
	h.Helper()
	dir, err := h.store.Dir(alloc.ID)
	must.NoError(h, err)
	return h.adopt(Start(h.config(), alloc, dir, queue))
}

func (h *harness) adopt(r *Runner, err error) *Runner {
	h.Helper()
	must.NoError(h, err)
	h.Cleanup(func() {
		r.Shutdown()
		<-r.Done()
		ClearRuns(context.Background(), r.cfg, r.dir)
	})
	return r
}

// leave ends a runner as the agent's death would.
func (h *harness) leave(r *Runner) {
	r.Leave()
	<-r.Done()
}

// resume returns the next agent's runner, which has not heard from the server.
func (h *harness) resume(old *Runner) *Runner {
	h.Helper()
	h.leave(old)
	return h.adopt(Resume(h.config(), old.dir))
}

// handOver returns the next agent's runner, once it has heard from the server.
func (h *harness) handOver(old *Runner) *Runner {
	h.Helper()
	r := h.resume(old)
	r.Update(old.Alloc())
	return r
}

func (h *harness) until(condition func() bool) {
	h.Helper()
	must.Wait(h, wait.InitialSuccess(wait.BoolFunc(condition), wait.Timeout(time.Minute), wait.Gap(2*time.Millisecond)))
}

func (h *harness) said() []string {
	text, _ := os.ReadFile(h.journal) // missing until something is said
	return strings.Fields(string(text))
}

func (h *harness) hear(words ...string) {
	h.Helper()
	for _, word := range words {
		h.until(func() bool { return slices.Contains(h.said(), word) })
	}
}

func (h *harness) say(word string) {
	journal, err := os.OpenFile(h.journal, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must.NoError(h, err)
	defer journal.Close()
	_, err = journal.WriteString(word + "\n")
	must.NoError(h, err)
}

func (h *harness) times(word string) int {
	return len(slices.DeleteFunc(h.said(), func(said string) bool { return said != word }))
}

// awaitEvent waits for an event of the task "main".
func (h *harness) awaitEvent(r *Runner, event string) {
	h.Helper()
	h.until(func() bool { return slices.Contains(eventTypes(latest(r), "main"), event) })
}

// outcome waits for the allocation's end, and checks how it went.
func (h *harness) outcome(r *Runner, want structs.ClientStatus) structs.AllocReport {
	h.Helper()
	h.until(func() bool { return isClosed(r.Done()) })
	report := latest(r)
	must.NoError(h, report.Validate())
	must.Eq(h, want, report.Status, must.Sprintf("%+v", report))
	for name, state := range report.Tasks {
		must.Eq(h, structs.TaskDead, state.Phase, must.Sprint(name))
	}
	return report
}

func latest(r *Runner) structs.AllocReport {
	report, _ := r.Report()
	return report
}

func eventTypes(report structs.AllocReport, task string) []string {
	var types []string
	for _, event := range report.Tasks[task].Events {
		types = append(types, event.Type)
	}
	return types
}

// story is the events of the task "main", a line each.
func story(report structs.AllocReport) string {
	var text strings.Builder
	for _, event := range report.Tasks["main"].Events {
		text.WriteString(event.Type + ": " + event.Message + "\n")
	}
	return text.String()
}
