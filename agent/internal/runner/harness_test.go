//go:build unix

package runner

import (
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

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/driver"
	"github.com/drover-sched/drover/agent/internal/rawexec"
	"github.com/drover-sched/drover/agent/internal/taskenv"
	"github.com/drover-sched/drover/structs"
)

// harness is a node without a server. Its tasks write to one journal, which
// shows the order in which things happened.
type harness struct {
	*testing.T
	store   allocdir.Store
	journal string
}

func newHarness(t *testing.T) *harness {
	t.Parallel()
	dir := t.TempDir()
	store, err := allocdir.Open(dir)
	must.NoError(t, err)
	return &harness{T: t, store: store, journal: filepath.Join(dir, "journal")}
}

// script is a task in which `say WORD` writes to the journal, and
// `hear WORD` waits for another task to.
func script(name, text string) *structs.Task {
	const prelude = `say() { echo $1 >>$JOURNAL; }; hear() { until grep -qsx $1 $JOURNAL; do sleep 0.01; done; }; `
	config, _ := json.Marshal(map[string]any{"command": "sh", "args": []string{"-c", prelude + text}})
	return &structs.Task{
		Name: name, Driver: rawexec.Name, Config: config,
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

func (h *harness) start(alloc *structs.Allocation, after ...*Runner) *Runner {
	h.Helper()
	dir, err := h.store.Dir(alloc.ID)
	must.NoError(h, err)
	r, err := Start(Config{
		Host:    taskenv.Host{Node: &structs.Node{}, Inherited: []string{"JOURNAL=" + h.journal, "PATH=" + os.Getenv("PATH")}},
		Drivers: map[string]driver.Driver{rawexec.Name: rawexec.Driver{Enabled: true}},
		Logger:  hclog.NewNullLogger(),
		Changed: func(*Runner) {},
	}, alloc, dir, after)
	must.NoError(h, err)
	h.Cleanup(func() {
		r.Shutdown()
		<-r.Done()
	})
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
