//go:build unix

package runner

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

func TestNextRunnerFindsTheTaskAndItsExit(t *testing.T) {
	h := newHarness(t)
	r := h.start(allocOf("a", structs.JobTypeBatch, script("main", "echo before; say up; hear go; echo after; exit 7")))
	h.awaitEvent(r, eventStarted)
	r = h.handOver(r)
	h.awaitEvent(r, eventReattached)
	must.Eq(t, structs.ClientRunning, latest(r).Status)

	h.leave(r)
	h.say("go")
	r = h.handOver(r)
	must.StrContains(t, story(h.outcome(r, structs.ClientFailed)), "Terminated: Exit Code: 7\n")
	must.FileContains(t, filepath.Join(r.Dir().Path, "alloc/logs/main.stdout.0"), "before\nafter\n")
	must.Eq(t, 1, h.times("up"))
	must.SliceEmpty(t, r.Dir().Runs())
}

// repeater notes at each Attach all that it ever has, and one thing more.
type repeater struct {
	driver.Driver
	attaches int
}

func (d *repeater) Attach(ctx context.Context, task driver.Task) (driver.Handle, error) {
	d.attaches++
	for i := range d.attaches {
		task.Note(fmt.Sprint("note ", i))
	}
	return d.Driver.Attach(ctx, task)
}

func TestRepeatedNoteIsSkippedOnlyOnce(t *testing.T) {
	var passed []string
	long := strings.Repeat("x", 2*maxMessageBytes)
	note := skipping([]string{"full", shorten(long, maxMessageBytes)}, func(message string) { passed = append(passed, message) })
	for _, message := range []string{"full", long, "new", "full"} {
		note(message)
	}
	must.Eq(t, []string{"new", "full"}, passed)
}

func TestNoteThatADriverRepeatsIsOneEvent(t *testing.T) {
	h := newHarness(t)
	h.driver = &repeater{Driver: h.driver}
	r := h.start(allocOf("a", structs.JobTypeBatch, script("main", "hear go")))
	h.awaitEvent(r, eventStarted)
	r = h.handOver(r)
	h.awaitEvent(r, eventReattached)
	must.StrContains(t, story(latest(r)), "note 0")
	for range maxEvents { // so that the note is no longer among the events
		r.tasks[0].note(eventTemplate, "rendered")
	}
	must.NoError(t, r.save())
	r = h.handOver(r)
	h.say("go")
	told := story(h.outcome(r, structs.ClientComplete))
	must.StrNotContains(t, told, "note 0")
	must.Eq(t, 1, strings.Count(told, "note 1"), must.Sprint(told))
}

// Each runner lasts for one more change than the one before, so the hand-overs
// fall all over the allocation's life.
func TestEveryHookRunsOnceHoweverOftenTheAgentGoes(t *testing.T) {
	h := newHarness(t)
	alloc := allocOf("a", structs.JobTypeBatch,
		hooked(script("init", "say init"), structs.HookPrestart, false),
		script("main", "say main"),
		hooked(script("notify", "say notify"), structs.HookPoststart, false),
		hooked(script("cleanup", "say cleanup"), structs.HookPoststop, false),
	)
	dir, err := h.store.Dir(alloc.ID)
	must.NoError(t, err)
	var r *Runner
	for lifetime := 1; r == nil || !r.Status().Finished(); lifetime++ {
		cfg, changes := h.config(), make(chan struct{}, 1000)
		cfg.Changed = func(*Runner) { offer(changes, struct{}{}) }
		if r, err = Resume(cfg, dir); os.IsNotExist(err) {
			r, err = Start(cfg, alloc, dir, Queue{})
		}
		h.adopt(r, err).Update(alloc)
		for range lifetime {
			select {
			case <-changes:
			case <-r.Done():
			}
		}
		h.leave(r)
	}
	must.Eq(t, structs.ClientComplete, r.Status(), must.Sprintf("%+v", latest(r)))
	must.SliceContainsAll(t, []string{"init", "main", "notify", "cleanup"}, h.said())
}

func TestRestartPolicyCarriesOver(t *testing.T) {
	h := newHarness(t)
	task := script("main", "say run; exit 1")
	task.Restart = &structs.RestartPolicy{Attempts: 1, Interval: 2 * time.Hour, Delay: time.Hour}
	r := h.start(allocOf("a", structs.JobTypeService, task))
	h.until(func() bool { return latest(r).Tasks["main"].Restarts == 1 && len(r.Dir().Runs()) == 0 })
	r = h.handOver(r)
	must.Eq(t, 1, h.times("run"))
	must.NoError(t, r.Restart("")) // cuts the delay short
	must.StrContains(t, story(h.outcome(r, structs.ClientFailed)), "Exceeded allowed attempts 1")
	must.Eq(t, 2, h.times("run"))
}

func TestExitThatTheAgentAskedForIsNotTheTasksOwn(t *testing.T) {
	h := newHarness(t)
	r := h.start(allocOf("a", structs.JobTypeBatch, script("main", "trap 'say told; hear go; exit 0' TERM; say up; hear never")))
	h.hear("up")
	h.awaitEvent(r, eventStarted)
	must.NoError(t, r.Restart("main"))
	h.hear("told")
	h.leave(r)
	h.say("go")
	r = h.handOver(r)
	h.until(func() bool { return h.times("up") == 2 })
	must.Eq(t, 1, latest(r).Tasks["main"].Restarts)
}

func TestStopGoesOnWithoutTheServer(t *testing.T) {
	h := newHarness(t)
	alloc := allocOf("a", structs.JobTypeService, daemon("main"))
	alloc.Job.Groups[0].Tasks[0].ShutdownDelay = time.Hour
	r := h.start(alloc)
	h.hear("main-up")
	r.Stop()
	h.awaitEvent(r, eventShutdownDelay)
	r = h.resume(r)
	must.True(t, r.Stopping())
	_, wanted := r.Report()
	must.False(t, wanted)
}

// forgetful is a driver on a machine that has rebooted.
type forgetful struct{ driver.Driver }

func (f forgetful) Attach(ctx context.Context, task driver.Task) (driver.Handle, error) {
	if run, err := f.Driver.Attach(ctx, task); err == nil {
		_ = run.Kill()
		<-run.Done()
		_ = run.Remove(ctx)
	}
	return nil, driver.ErrNotStarted
}

func TestLostRunRestartsOnlyIfTheServerStillWantsIt(t *testing.T) {
	t.Parallel()
	for desired, runs := range map[structs.DesiredStatus]int{structs.DesiredRun: 2, structs.DesiredStop: 1} {
		t.Run(string(desired), func(t *testing.T) {
			h := newHarness(t)
			task := script("main", "say run; test -e ran || { touch ran; say up; hear never; }")
			task.Restart = &structs.RestartPolicy{Attempts: 1, Interval: time.Hour}
			r := h.start(allocOf("a", structs.JobTypeBatch, task))
			h.hear("up")
			h.until(func() bool { return r.tasks[0].current() != nil && r.save() == nil })
			h.driver = forgetful{h.driver}
			r = h.resume(r)
			r.GoOnAlone()
			heard := *r.Alloc()
			heard.Desired = desired
			r.Update(&heard)
			must.StrContains(t, story(h.outcome(r, structs.ClientComplete)), "Lost: The task is gone")
			must.Eq(t, runs, h.times("run"))
		})
	}
}

func TestAllocationWithNoRecordIsLostAndNotRunAgain(t *testing.T) {
	h := newHarness(t)
	alloc := allocOf("a", structs.JobTypeService, daemon("main"))
	alloc.Client, alloc.ReportSeq = structs.ClientRunning, 41
	r := h.start(alloc)
	<-r.Done()
	must.Eq(t, 42, h.outcome(r, structs.ClientLost).Seq)
	must.SliceEmpty(t, h.said())
}

func TestDamagedRecordCostsTheAllocationAndLeavesNoProcess(t *testing.T) {
	h := newHarness(t)
	alloc := allocOf("a", structs.JobTypeService, daemon("main"))
	r := h.start(alloc)
	h.awaitEvent(r, eventStarted)
	h.leave(r)
	for text, want := range map[string]string{`{`: "is damaged", `{"Format": 1}`: `lacks task "main"`, `{"Format": 2}`: "newer release"} {
		must.NoError(t, os.WriteFile(r.dir.ProgressFile(), []byte(text), 0o600))
		_, err := Resume(h.config(), r.dir)
		must.ErrorContains(t, err, want)
	}
	h.outcome(h.adopt(Abandon(h.config(), alloc, r.dir)), structs.ClientLost)
	must.SliceEmpty(t, r.dir.Runs())

	must.NoError(t, os.Remove(r.dir.ProgressFile()))
	_, err := Resume(h.config(), r.dir)
	must.ErrorIs(t, err, fs.ErrNotExist)
}

func TestUnreportedSuccessSurvivesARestart(t *testing.T) {
	h := newHarness(t)
	r := h.start(allocOf("a", structs.JobTypeBatch, script("main", "say ran")))
	first := h.outcome(r, structs.ClientComplete)
	second := h.outcome(h.handOver(r), structs.ClientComplete)
	must.Eq(t, story(first), story(second))
	must.Eq(t, []string{"ran"}, h.said())
}
