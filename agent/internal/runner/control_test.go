//go:build unix

package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

func TestOperatorsRestartCostsNoAttempt(t *testing.T) {
	h := newHarness(t)
	r := h.start(allocOf("a", structs.JobTypeService, daemon("main"), daemon("other"), hooked(script("init", "true"), structs.HookPrestart, false)))
	h.hear("main-up", "other-up")
	h.awaitEvent(r, eventStarted)
	must.ErrorIs(t, r.Restart("init"), structs.ErrConflict)
	must.ErrorContains(t, r.Restart("mian"), "it has main, other, init")
	must.NoError(t, r.Restart("main"))
	h.until(func() bool { return h.times("main-up") == 2 })
	tasks := latest(r).Tasks
	must.Eq(t, []int{1, 0}, []int{tasks["main"].Restarts, tasks["other"].Restarts})

	r.Stop()
	must.ErrorIs(t, r.Restart(""), structs.ErrConflict)
	h.outcome(r, structs.ClientComplete)
}

func TestRestartAllRunsTheHooksAgainInOrder(t *testing.T) {
	h := newHarness(t)
	main := daemon("main")
	main.Leader = true
	r := h.start(allocOf("a", structs.JobTypeService, main, hooked(script("init", "say init"), structs.HookPrestart, false)))
	h.hear("main-up")
	must.NoError(t, r.RestartAll())
	h.until(func() bool { return h.times("main-up") == 2 })
	must.Eq(t, []string{"init", "main-up", "main-down", "init", "main-up"}, h.said())
	tasks := latest(r).Tasks
	must.Eq(t, []int{1, 1}, []int{tasks["main"].Restarts, tasks["init"].Restarts})
}

func TestSignalExecAndUsage(t *testing.T) {
	h := newHarness(t)
	r := h.start(allocOf("a", structs.JobTypeService, script("main", "trap 'say poked' USR1; say up; hear never")))
	h.hear("up")
	h.until(func() bool { return r.tasks[0].current() != nil })
	must.ErrorIs(t, r.Signal("main", "SIGNONE"), structs.ErrInvalid)
	must.NoError(t, r.Signal("", "SIGUSR1"))
	h.hear("poked")

	var out strings.Builder
	code, err := r.Exec(t.Context(), "main", structs.Command{Args: []string{"sh", "-c", "echo $NOMAD_TASK_NAME; exit 3"}}, structs.Streams{Stdout: &out})
	must.NoError(t, err)
	must.Eq(t, 3, code)
	must.Eq(t, "main\n", out.String())

	usage, err := r.Usage(t.Context())
	must.NoError(t, err)
	must.Positive(t, usage["main"].MemoryBytes)
}

// flaky fails its first start as an unreachable registry would.
type flaky struct {
	driver.Driver
	tried *atomic.Bool
}

func (f flaky) Start(ctx context.Context, task driver.Task) (driver.Handle, error) {
	if !f.tried.Swap(true) {
		return nil, driver.Transient(errors.New("the registry is down"))
	}
	return f.Driver.Start(ctx, task)
}

func TestStartThatMayYetWorkFollowsTheRestartPolicy(t *testing.T) {
	h := newHarness(t)
	h.driver = flaky{h.driver, new(atomic.Bool)}
	task := script("main", "true")
	task.Restart = &structs.RestartPolicy{Attempts: 1, Interval: time.Hour}
	report := h.outcome(h.start(allocOf("a", structs.JobTypeBatch, task)), structs.ClientComplete)
	must.StrContains(t, story(report), "Driver Failure: the registry is down\nRestarting: ")
}

func TestStickyDiskPassesToTheReplacement(t *testing.T) {
	h := newHarness(t)
	sticky := func(id, text string) *structs.Allocation {
		alloc := allocOf(id, structs.JobTypeBatch, script("main", text))
		alloc.Job.Groups[0].Disk.Sticky = true
		return alloc
	}
	old := h.start(sticky("old", "echo shared >../alloc/data/f; echo own >local/f; echo hidden >secrets/f"))
	h.outcome(old, structs.ClientComplete)
	next := sticky("next", "say $(cat ../alloc/data/f); say $(cat local/f)")
	next.Previous = "old"
	r := h.enqueue(next, Queue{Previous: []*Runner{old}})
	h.outcome(r, structs.ClientComplete)
	must.Eq(t, []string{"shared", "own"}, h.said())
	_, err := os.Stat(filepath.Join(r.Dir().Task("main").Secrets, "f"))
	must.ErrorIs(t, err, os.ErrNotExist)
}
