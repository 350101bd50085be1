package runner

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/drover-sched/drover/agent/internal/driver"
	"github.com/drover-sched/drover/structs"
)

// task supervises one task through all its runs.
type task struct {
	r         *Runner
	name      string
	lifecycle structs.Lifecycle
	leader    bool

	launched bool            // known only to the runner's goroutine
	stopped  context.Context // ends, with a *stopReason, when the task must
	cancel   context.CancelCauseFunc

	started, over         chan struct{}
	markStarted, markOver func()

	state structs.TaskState // guarded by r.mu
}

func newTask(r *Runner, spec *structs.Task) *task {
	t := &task{
		r: r, name: spec.Name, lifecycle: spec.Lifecycle, leader: spec.Leader,
		started: make(chan struct{}), over: make(chan struct{}),
		state: structs.TaskState{Phase: structs.TaskPending},
	}
	t.stopped, t.cancel = context.WithCancelCause(context.Background())
	t.markStarted = sync.OnceFunc(func() { close(t.started) })
	t.markOver = sync.OnceFunc(func() { close(t.over) })
	return t
}

// spec returns the task as the job has it now, after any updates in place.
func (t *task) spec() *structs.Task { return t.r.group().Task(t.name) }

func (t *task) isPoststop() bool { return t.lifecycle.Hook == structs.HookPoststop }
func (t *task) isSidecar() bool {
	return t.lifecycle.Sidecar && t.lifecycle.Hook != "" && !t.isPoststop()
}

// isOneShot reports whether the task is a hook that is meant to end.
func (t *task) isOneShot() bool { return t.lifecycle.Hook != "" && !t.isSidecar() }

// isWork reports whether the allocation carries on for as long as the task does.
func (t *task) isWork() bool { return !t.isSidecar() && !t.isPoststop() }

// succeeded reports whether a run that ended this way leaves nothing to do.
func (t *task) succeeded(exit driver.Exit) bool {
	return exit.Code == 0 && (t.isOneShot() || t.isWork() && t.r.Alloc().Job.Type.RunsOnce())
}

func (t *task) launch() {
	t.launched = true
	go t.supervise()
}

// stop makes the task end, without waiting.
func (t *task) stop(reason *stopReason) {
	t.cancel(reason)
	if !t.launched {
		t.endIdle()
	}
}

// supervise runs the task again and again, until it is dead for good.
func (t *task) supervise() {
	output, err := t.openOutput()
	if err != nil {
		t.fail(eventSetupFailure, "Opening the logs: "+err.Error())
		return
	}
	defer output.close()
	restarts := restartBudget{windowStart: time.Now()}
	for t.stopped.Err() == nil {
		run, ok := t.startRun(output)
		if !ok || !t.awaitRun(run) {
			return
		}
		delay, allowed := restarts.spend(t.restartPolicy(), time.Now())
		if !allowed {
			policy := t.restartPolicy()
			t.fail(eventNotRestarting, fmt.Sprintf("Exceeded allowed attempts %d in interval %s and mode is %q",
				policy.Attempts, policy.Interval, structs.RestartModeFail))
			return
		}
		t.noteRestart(delay)
		pause(t.stopped, delay)
	}
	t.endIdle()
}

func (t *task) restartPolicy() structs.RestartPolicy {
	if policy := t.spec().Restart; policy != nil {
		return *policy
	}
	return structs.RestartPolicy{}
}

// startRun starts the task once. If it cannot, the task is dead.
func (t *task) startRun(output *output) (driver.Handle, bool) {
	spec, dir := t.spec(), t.r.dir.Task(t.name)
	env := t.r.cfg.Host.For(t.r.Alloc(), spec, t.r.dir)
	config, err := env.ExpandConfig(spec.Config)
	if err != nil {
		t.fail(eventFailedValidation, err.Error())
		return nil, false
	}
	run, err := t.r.cfg.Drivers[spec.Driver].Start(t.stopped, driver.Task{
		Config: config, Env: env.Vars, User: env.Expand(spec.User), KillSignal: spec.KillSignal,
		Dir: dir.Path, LocalDir: dir.Local, OwnDirs: []string{dir.Path, dir.Local, dir.Secrets, dir.Tmp},
		Stdout: output.stdout, Stderr: output.stderr,
	})
	switch {
	case err == nil:
		t.noteStart()
	case t.stopped.Err() != nil:
		t.endIdle()
	default:
		t.note(eventDriverFailure, err.Error())
		t.fail(eventNotRestarting, "Error was unrecoverable")
	}
	return run, err == nil
}

// awaitRun sees a run to its end, and reports whether the task needs another.
// If not, the task is dead.
func (t *task) awaitRun(run driver.Handle) (again bool) {
	await(t.stopped, run.Done())
	killed := t.kill(run)
	t.noteExit(run.Exit())
	switch {
	case killed:
		t.note(eventKilled, "Task successfully killed")
		t.endStopped()
	case t.succeeded(run.Exit()):
		t.end(false)
	case t.stopped.Err() != nil:
		t.endIdle()
	default:
		return true
	}
	return false
}

// kill returns once the run has ended, and reports whether it had to be made to.
func (t *task) kill(run driver.Handle) bool {
	if isClosed(run.Done()) {
		return false
	}
	reason, spec := reasonOf(t.stopped), t.spec()
	t.note(reason.event, reason.message)
	if spec.ShutdownDelay > 0 && !reason.forced && t.r.agentGone.Err() == nil {
		t.noteShutdownDelay(spec.ShutdownDelay)
		if endsWithin(t.r.agentGone, run, spec.ShutdownDelay) {
			return false
		}
	}
	t.note(eventKilling, fmt.Sprintf("Sent interrupt. Waiting %s before force killing", spec.KillTimeout))
	if err := run.Interrupt(); err != nil {
		t.note(eventDriverFailure, "Sending the interrupt: "+err.Error())
	}
	if !endsWithin(context.Background(), run, spec.KillTimeout) {
		if err := run.Kill(); err != nil {
			t.note(eventDriverFailure, "Force killing: "+err.Error())
		}
		<-run.Done()
	}
	return true
}

// endIdle ends a task that was stopped while it was not running.
func (t *task) endIdle() {
	if !isClosed(t.over) {
		reason := reasonOf(t.stopped)
		t.note(reason.event, reason.message)
		t.endStopped()
	}
}

// endStopped ends a task that was stopped before its work was done. That is a
// failure only when it was the agent's doing, as the work is then still wanted.
func (t *task) endStopped() { t.end(reasonOf(t.stopped).forced && !t.isSidecar()) }

// fail ends the task, and with it the allocation.
func (t *task) fail(event, message string) {
	t.note(event, message)
	t.end(true)
}

func (t *task) end(failed bool) {
	t.change(func(state *structs.TaskState) {
		state.Phase, state.Failed, state.FinishedAt = structs.TaskDead, failed, time.Now()
	})
	// Halt first, so that the next stage does not start.
	if failed {
		t.r.halt(siblingFailed(t.name))
	} else if t.leader {
		t.r.halt(leaderDead)
	}
	t.markOver()
}
