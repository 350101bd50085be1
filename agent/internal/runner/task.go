package runner

import (
	"context"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

// task supervises one task through all its runs.
type task struct {
	r          *Runner
	name       string
	lifecycle  structs.Lifecycle
	leader     bool
	interrupts chan *stopReason // asks for the end of the present run

	// Only the runner's goroutine replaces life, under r.mu, and while the task has no goroutine.
	life *life

	// These are guarded by r.mu.
	state   progress
	silent  event         // it is dead, and so writes no more output
	run     driver.Handle // while it runs
	serving bool          // its services are wanted
	sought  bool          // an earlier agent left it running, and it is yet to be found again
	sample  usageSample

	fromTemplates map[string]string // what they added to the environment of its latest run
}

// life is a task's time from its launch until it is dead, or is rewound.
type life struct {
	launched      bool            // known only to the runner's goroutine
	stopped       context.Context // ends, with a *stopReason, when the task must
	cancel        context.CancelCauseFunc
	started, over event
	templates     *renderer // known only to the task's goroutine
}

func newTask(r *Runner, spec *structs.Task) *task {
	t := &task{r: r, name: spec.Name, lifecycle: spec.Lifecycle, leader: spec.Leader, interrupts: make(chan *stopReason, 1)}
	t.state.Phase = structs.TaskPending
	t.newLife()
	return t
}

func (t *task) newLife() {
	next := &life{started: newEvent(), over: newEvent()}
	next.stopped, next.cancel = context.WithCancelCause(t.r.present)
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	t.life = next
	if t.silent.done == nil || t.silent.isSet() {
		t.silent = newEvent()
	}
}

// endLife leaves those who follow the task's output waiting, if it is to be rewound.
func (t *task) endLife() {
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	if t.state.Phase == structs.TaskDead || t.r.left() {
		t.silent.set()
	}
	t.life.over.set()
}

// spec returns the task as the job has it now, after any updates in place.
func (t *task) spec() *structs.Task { return t.r.group().Task(t.name) }

func (t *task) driver() driver.Driver { return t.r.cfg.Drivers[t.spec().Driver] }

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
	return exit.Code == 0 && exit.Lost == "" && (t.isOneShot() || t.isWork() && t.r.Alloc().Job.Type.RunsOnce())
}

func (t *task) launch() {
	if !t.life.launched {
		t.life.launched = true
		go t.supervise()
	}
}

// stop makes the task end, without waiting.
func (t *task) stop(reason *stopReason) {
	t.life.cancel(reason)
	if !t.life.launched {
		t.life.launched = true
		t.endIdle()
		t.endLife()
	}
}

// supervise runs the task again and again, until it is dead for good.
func (t *task) supervise() {
	defer t.endLife()
	defer t.stopRendering()
	for run := t.reattach(); ; run = t.startRun() {
		if run != nil {
			t.seeThrough(run)
		}
		t.awaitTurn()
		if t.life.stopped.Err() != nil || t.progress().Phase == structs.TaskDead {
			break
		}
	}
	t.endIdle()
}

// awaitTurn returns when the task may start, or is stopped.
func (t *task) awaitTurn() {
	p := t.progress()
	if p.Phase == structs.TaskDead {
		return
	}
	if wait := time.Until(p.NextStart); wait > 0 {
		select {
		case <-time.After(wait):
		case <-t.interrupts: //nolint:errcheck // Whoever wants a restart gets it now.
		case <-t.life.stopped.Done():
		}
	}
	await(t.life.stopped, t.r.cleared.done)
	if t.r.halted.Err() != nil && !t.isPoststop() && !t.isSidecar() {
		<-t.life.stopped.Done() // Its turn to stop is coming.
	}
}

// seeThrough sees a run to its end, and settles what follows.
func (t *task) seeThrough(run driver.Handle) {
	t.hold(run)
	t.noteSource(run)
	t.life.started.set()
	t.r.saveOrWarn()
	ending := t.awaitEnd(run)
	t.hold(nil)
	if t.r.left() {
		run.Detach()
		return
	}
	if !isClosed(run.Done()) {
		run.Detach()
		t.settle(driver.Exit{Lost: "it could not be killed before the agent shut down"}, ending)
		return // Its folder stays, so that ClearRuns tries again.
	}
	t.settle(run.Exit(), ending)
	if t.r.save() != nil {
		run.Detach() // The driver's word on it is then the only one.
		return
	}
	t.r.removeRun(t.runDir(), run)
}

// hold makes a run the task's present one. Nil means that it has none.
func (t *task) hold(run driver.Handle) {
	t.r.mu.Lock()
	t.run, t.sample = run, usageSample{}
	t.r.mu.Unlock()
	t.setServing(run != nil)
}
