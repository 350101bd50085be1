//go:build unix

package runner

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/structs"
)

// awaitRecord waits until what the next agent would read matches.
func (h *harness) awaitRecord(r *Runner, match func(record) bool) {
	h.Helper()
	h.until(func() bool {
		var saved record
		return atomicfile.Load(r.dir.ProgressFile(), &saved) == nil && match(saved)
	})
}

// resumeLater is resume, with the deadlines of the task "main" as they would stand an hour later.
func (h *harness) resumeLater(old *Runner) *Runner {
	h.Helper()
	h.leave(old)
	var saved record
	must.NoError(h, atomicfile.Load(old.dir.ProgressFile(), &saved))
	main := saved.Tasks["main"]
	for _, deadline := range []*time.Time{&saved.StopAt, &main.SignalAt, &main.KillAt} {
		if !deadline.IsZero() {
			*deadline = deadline.Add(-time.Hour)
		}
	}
	saved.Tasks["main"] = main
	must.NoError(h, atomicfile.Save(old.dir.ProgressFile(), saved))
	return h.resume(old)
}

func TestEachStepOfAStopKeepsItsDeadlineAcrossAgents(t *testing.T) {
	h := newHarness(t)
	task := script("main", "trap 'say told' TERM; say up; hear never")
	alloc := allocOf("a", structs.JobTypeService, task)
	alloc.Job.Groups[0].ShutdownDelay, task.ShutdownDelay, task.KillTimeout = time.Hour, time.Hour, time.Hour
	r := h.start(alloc)
	h.hear("up")
	h.awaitEvent(r, eventStarted)
	r.Stop()

	h.awaitRecord(r, func(saved record) bool { return !saved.StopAt.IsZero() })
	r = h.resumeLater(r)
	h.awaitRecord(r, func(saved record) bool { return !saved.Tasks["main"].SignalAt.IsZero() })
	must.Zero(t, h.times("told"))
	r = h.resumeLater(r)
	h.awaitRecord(r, func(saved record) bool { return !saved.Tasks["main"].KillAt.IsZero() })
	h.hear("told")
	r = h.resumeLater(r)

	events := story(h.outcome(r, structs.ClientComplete))
	must.StrContains(t, events, "Terminated: Exit Code: 137")
	must.Eq(t, 1, strings.Count(events, eventKilling+":"))
	must.Eq(t, 1, h.times("told"))
}

func TestRestartInItsShutdownDelayOutlastsTheAgent(t *testing.T) {
	h := newHarness(t)
	task := daemon("main")
	task.ShutdownDelay = time.Hour
	r := h.start(allocOf("a", structs.JobTypeService, task))
	h.hear("main-up")
	h.awaitEvent(r, eventStarted)
	must.NoError(t, r.Restart("main"))
	h.awaitRecord(r, func(saved record) bool { return saved.Tasks["main"].Ending != nil })
	h.resumeLater(r).GoOnAlone()
	h.until(func() bool { return h.times("main-up") == 2 })
}

func TestFailingPoststopTaskDoesNotHoldTheAllocationForEver(t *testing.T) {
	h := newHarness(t)
	cleanup := hooked(script("cleanup", "say tried; exit 1"), structs.HookPoststop, false)
	cleanup.Restart = &structs.RestartPolicy{Attempts: 2, Interval: time.Millisecond, Mode: structs.RestartModeDelay}
	h.outcome(h.start(allocOf("a", structs.JobTypeBatch, script("main", "true"), cleanup)), structs.ClientFailed)
	must.Eq(t, 3, h.times("tried"))
}

func TestEndlessPoststopTaskGivesWayOnlyToOtherJobs(t *testing.T) {
	t.Parallel()
	listedAs := func(desired structs.DesiredStatus, client structs.ClientStatus) func(*Runner) {
		return func(r *Runner) {
			alloc := *r.Alloc()
			alloc.Desired, alloc.Client = desired, client
			r.Update(&alloc)
		}
	}
	for name, displace := range map[string]func(*Runner){
		"evicted":   listedAs(structs.DesiredEvict, structs.ClientRunning),
		"lost":      listedAs(structs.DesiredStop, structs.ClientLost),
		"forgotten": (*Runner).Stop,
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			h.displacedAllowance = time.Nanosecond
			r := h.start(allocOf("a", structs.JobTypeService, daemon("main"), hooked(daemon("cleanup"), structs.HookPoststop, false)))
			h.hear("main-up")
			listedAs(structs.DesiredStop, structs.ClientRunning)(r)
			h.hear("cleanup-up") // An ordinary stop starts no clock.
			must.False(t, r.Ended())

			displace(r)
			report := h.outcome(r, structs.ClientFailed)
			must.True(t, report.Tasks["cleanup"].Failed)
			must.SliceContains(t, eventTypes(report, "cleanup"), eventStopping)
			must.Eq(t, []string{"main-up", "main-down", "cleanup-up", "cleanup-down"}, h.said())
		})
	}
}

func TestOutcomeThatTheDiskRefusedIsRecordedLater(t *testing.T) {
	h := newHarness(t)
	task := script("main", "say run; hear fail; exit 1")
	task.Restart = &structs.RestartPolicy{Attempts: 1, Interval: time.Hour}
	r := h.start(allocOf("a", structs.JobTypeBatch, task))
	h.awaitRecord(r, func(saved record) bool { return saved.Tasks["main"].Phase == structs.TaskRunning })
	aside := r.dir.ProgressFile() + ".aside"
	must.NoError(t, errors.Join(os.Rename(r.dir.ProgressFile(), aside), os.Mkdir(r.dir.ProgressFile(), 0o700)))
	h.say("fail")
	h.outcome(r, structs.ClientFailed)

	must.NoError(t, errors.Join(os.Remove(r.dir.ProgressFile()), os.Rename(aside, r.dir.ProgressFile())))
	r.Update(r.Alloc())
	r = h.resume(r)
	r.GoOnAlone()
	h.outcome(r, structs.ClientFailed)
	must.Eq(t, 1, h.times("run"))
}

// unreachable is a driver whose engine goes down once a run has started.
type unreachable struct{ driver.Driver }

type unreachableRun struct{ driver.Handle }

var errEngineDown = errors.New("the engine is down")

func (u unreachable) Start(ctx context.Context, task driver.Task) (driver.Handle, error) {
	run, err := u.Driver.Start(ctx, task)
	return unreachableRun{run}, err
}

func (unreachable) Attach(context.Context, driver.Task) (driver.Handle, error) {
	return nil, driver.Transient(errEngineDown)
}

func (unreachableRun) Signal(string) error { return errEngineDown }
func (unreachableRun) Kill() error         { return errEngineDown }

func TestShutdownDoesNotWaitForARunThatCannotBeKilled(t *testing.T) {
	h := newHarness(t)
	working := h.driver
	h.driver = unreachable{working}
	task := daemon("main")
	task.KillTimeout = time.Millisecond
	r := h.start(allocOf("a", structs.JobTypeService, task))
	h.awaitEvent(r, eventStarted)
	r.Shutdown()
	must.StrContains(t, story(h.outcome(r, structs.ClientFailed)), "it could not be killed before the agent shut down")
	must.Len(t, 1, r.dir.Runs())
	ClearRuns(t.Context(), Config{Host: r.cfg.Host, Drivers: map[string]driver.Driver{task.Driver: working}, Logger: r.log}, r.dir)
	must.SliceEmpty(t, r.dir.Runs())
}

// slowNetwork is a driver whose network is there before it says so.
type slowNetwork struct {
	driver.Driver
	open *atomic.Bool
}

func (s slowNetwork) OpenNetwork(ctx context.Context, _ driver.NetworkSpec) (driver.Network, error) {
	s.open.Store(true)
	<-ctx.Done()
	return driver.Network{}, ctx.Err()
}

func (s slowNetwork) CloseNetwork(context.Context, string, string) error {
	s.open.Store(false)
	return nil
}

func TestNetworkIsClosedThoughItsOpeningWasCutShort(t *testing.T) {
	h, open := newHarness(t), new(atomic.Bool)
	h.driver = slowNetwork{h.driver, open}
	alloc := allocOf("a", structs.JobTypeService, daemon("main"))
	alloc.Job.Groups[0].Network.Mode = "bridge"
	r := h.start(alloc)
	h.until(open.Load)
	r.Stop()
	h.outcome(r, structs.ClientComplete)
	must.False(t, open.Load())
}

func TestStartThatFailsLeavesNoFolder(t *testing.T) {
	h := newHarness(t)
	h.driver = flaky{h.driver, new(atomic.Bool)}
	task := daemon("main")
	task.Restart = &structs.RestartPolicy{Attempts: 1, Interval: 2 * time.Hour, Delay: time.Hour}
	r := h.start(allocOf("a", structs.JobTypeService, task))
	h.awaitEvent(r, eventRestarting)
	must.SliceEmpty(t, r.dir.Runs())
}
