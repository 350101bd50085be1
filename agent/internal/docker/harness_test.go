package docker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	testengine "github.com/drover-sched/drover/internal/testutil/engine"
	"github.com/drover-sched/drover/jobspec"
	"github.com/drover-sched/drover/structs"
)

func TestMain(m *testing.M) {
	defer testengine.Close()
	m.Run()
}

const patience = time.Minute

// rig is a driver, and the one allocation of a node of its own.
type rig struct {
	*Driver
	t      *testing.T
	engine *testengine.Engine
	id     string
	dir    allocdir.Dir

	mu    sync.Mutex
	notes []string
	runs  int
}

func newRig(t *testing.T, config Config) *rig {
	t.Parallel()
	return rigOn(t, testengine.Shared(t), config)
}

func rigOn(t *testing.T, e *testengine.Engine, config Config) *rig {
	config.Endpoint = e.Endpoint
	r := &rig{Driver: New(config, "node"), t: t, engine: e, id: rand.Text(), dir: allocdir.Dir{Path: t.TempDir()}}
	t.Cleanup(func() {
		runs, err := r.Runs(context.Background(), r.id)
		must.NoError(t, err)
		for _, run := range runs {
			must.NoError(t, r.Destroy(context.Background(), run))
		}
		must.NoError(t, r.Close())
	})
	return r
}

// reopen stands for a restart of the agent.
func (r *rig) reopen() { r.reopenWith(r.config) }

func (r *rig) reopenWith(config Config) {
	must.NoError(r.t, r.Close())
	r.Driver = newDriver(r.name, config, r.nodeName)
}

// configOf reads the inside of a config block as a job file would be read.
func configOf(t *testing.T, text string) json.RawMessage {
	t.Helper()
	file := "job \"j\" {\ngroup \"g\" {\ntask \"t\" {\ndriver = \"docker\"\nconfig {\n" + text + "\n}\n}\n}\n}\n"
	parsed, err := jobspec.Parse("test.hcl", []byte(file), jobspec.Options{})
	must.NoError(t, err)
	job, _, err := parsed.Job()
	must.NoError(t, err)
	return job.Groups[0].Tasks[0].Config
}

// task makes a task that runs a shell script, with more lines for its config.
func (r *rig) task(script string, config ...string) driver.Task {
	r.t.Helper()
	text := strings.Join(config, "\n")
	if !strings.Contains(text, "image = ") {
		text += fmt.Sprintf("\nimage = %q", testengine.Busybox)
	}
	if script != "" {
		text += fmt.Sprintf("\ncommand = \"sh\"\nargs = [\"-c\", %q]", script)
	}
	r.runs++
	name := fmt.Sprint("task ", r.runs)
	must.NoError(r.t, r.dir.Build([]*structs.Task{{Name: name}}))
	own := r.dir.Task(name)
	return driver.Task{
		Run: driver.Run{NodeID: r.id, AllocID: r.id, Task: name, Number: 1},
		Job: structs.JobKey{Namespace: "default", ID: "web"}, Group: "g",
		Config:   configOf(r.t, text),
		Dirs:     driver.Dirs{Alloc: r.dir.Path, Shared: r.dir.Shared(), Task: own.Path, Local: own.Local, Secrets: own.Secrets, Tmp: own.Tmp},
		StateDir: r.t.TempDir(),
		Logs:     driver.Logs{AllocDir: r.dir.Path, Task: name, Files: 10, FileBytes: 1 << 20},
		Limits:   driver.Limits{CPU: 100, TotalCPU: 4000, MemoryMB: 64, MemoryMaxMB: 64},
		Note: func(message string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.notes = append(r.notes, message)
		},
	}
}

func (r *rig) noted() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.notes, "\n")
}

func (r *rig) start(task driver.Task) *handle {
	r.t.Helper()
	h, err := r.Start(r.t.Context(), task)
	must.NoError(r.t, err)
	return h.(*handle)
}

func (r *rig) attach(task driver.Task) *handle {
	r.t.Helper()
	task.Config, task.Env = nil, nil
	h, err := r.Attach(r.t.Context(), task)
	must.NoError(r.t, err)
	return h.(*handle)
}

// refusal is the error of a start, which must leave no container.
func (r *rig) refusal(task driver.Task) error {
	r.t.Helper()
	_, err := r.Start(r.t.Context(), task)
	must.Error(r.t, err)
	runs, listErr := r.Runs(r.t.Context(), r.id)
	must.NoError(r.t, listErr)
	must.SliceNotContains(r.t, runs, task.Run)
	return err
}

func (r *rig) exit(h *handle) driver.Exit {
	r.t.Helper()
	select {
	case <-h.Done():
	case <-time.After(patience):
		r.t.Fatal("the container does not end")
	}
	return h.Exit()
}

// run returns the output of a task, which must succeed.
func (r *rig) run(task driver.Task) string {
	r.t.Helper()
	h := r.start(task)
	must.Eq(r.t, driver.Exit{}, r.exit(h), must.Sprint(logOf(task, "stderr")))
	must.NoError(r.t, h.Remove(r.t.Context()))
	return logOf(task, "stdout")
}

func (r *rig) inspect(task driver.Task) container.InspectResponse {
	r.t.Helper()
	found, err := (&engine{Client: r.engine.Client}).inspect(r.t.Context(), containerName(task.Run))
	must.NoError(r.t, err)
	return found
}

func (r *rig) awaitOutput(task driver.Task, text string) {
	r.t.Helper()
	eventually(r.t, func() bool { return strings.Contains(logOf(task, "stdout"), text) })
}

func logOf(task driver.Task, stream string) string {
	var all []byte
	for i := 0; ; i++ {
		data, err := os.ReadFile(filepath.Join(task.Dirs.Alloc, allocdir.LogsPath, fmt.Sprintf("%s.%s.%d", task.Task, stream, i)))
		if err != nil {
			return string(all)
		}
		all = append(all, data...)
	}
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	must.Wait(t, wait.InitialSuccess(wait.BoolFunc(condition), wait.Timeout(patience), wait.Gap(10*time.Millisecond)))
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	must.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// until is a line of script that waits for [touch].
func until(name string) string { return "until [ -e /local/" + name + " ]; do usleep 10000; done; " }

func touch(t *testing.T, task driver.Task, name string) {
	write(t, filepath.Join(task.Dirs.Local, name), "")
}
