package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// ErrNewerRecord is why [Resume] will not touch a later release's allocation.
var ErrNewerRecord = errors.New("it was written by a newer release of drover")

// Resume takes over an allocation from an earlier agent, and needs no server to
// do so. It starts no new run until it is given an [Runner.Update], or told to
// [Runner.GoOnAlone]. The error is [fs.ErrNotExist] if no task can have started.
func Resume(cfg Config, dir allocdir.Dir) (*Runner, error) {
	var past record
	if err := atomicfile.Load(dir.ProgressFile(), &past); err != nil {
		return nil, err
	}
	if past.Format > recordFormat {
		return nil, fmt.Errorf("%s has format %d: %w", dir.ProgressFile(), past.Format, ErrNewerRecord)
	}
	var alloc structs.Allocation
	if err := atomicfile.Load(dir.AllocFile(), &alloc); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing", dir.AllocFile())
	} else if err != nil {
		return nil, err
	}
	r, err := resumedRunner(cfg, &alloc, dir, past.Trial)
	if err == nil {
		err = r.recall(past)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", dir.Record, err)
	}
	if r.final != "" {
		r.begin(r.clearRuns)
	} else {
		r.begin(r.runResumed)
	}
	return r, nil
}

func (r *Runner) recall(past record) error {
	r.final, r.network, r.serving = past.Outcome, past.Network, past.Halt == nil
	r.stopAt = past.StopAt
	r.disk.alloc, r.disk.closed = r.assigned(), r.final != ""
	for _, t := range r.tasks {
		if t.state = past.Tasks[t.name]; t.state.Phase == "" {
			return fmt.Errorf("it lacks task %q", t.name)
		}
		t.sought = t.state.Open && t.state.Phase == structs.TaskRunning
		if t.state.Open && r.cfg.Drivers[r.alloc.Job.Group(r.alloc.Group).Task(t.name).Driver] == nil {
			r.log.Warn("a task's driver is gone from this node, and the task may still be running", "task", t.name)
		}
	}
	if past.Halt != nil {
		r.halt(past.Halt)
	}
	r.condemnIfFailed()
	return nil
}

// runResumed first takes hold of the tasks that are under way, whatever their stage.
func (r *Runner) runResumed() {
	r.keepSources()
	r.install()
	r.beginTrial()
	if r.trial().Verdict == structs.FallbackReady {
		r.forgetGoodVersion() // An earlier agent may have ended just too soon to.
	}
	for _, t := range r.tasks {
		p := t.progress()
		dead, restarting := p.Phase == structs.TaskDead, !p.NextStart.IsZero()
		if dead || p.Phase == structs.TaskRunning || restarting && !p.StartedAt.IsZero() {
			t.life.started.set()
		}
		if dead || p.Open || restarting {
			t.launch()
		}
	}
	r.run()
}

// reattach finds the run that an earlier agent began. It returns nil if there is
// none, or none any more.
func (t *task) reattach() driver.Handle {
	before := t.progress()
	if !before.Open {
		return nil
	}
	task := t.describe(before.Runs)
	task.Note = skipping(before.Noted, task.Note)
	run, err := t.attach(task)
	switch {
	case t.r.left() && err != nil:
	case errors.Is(err, driver.ErrNotStarted) && before.Phase != structs.TaskRunning:
		t.change(func(p *progress) { p.Open = false })
	case errors.Is(err, driver.ErrNotStarted):
		return t.whenWanted(lostRun("its driver has no trace of it"))
	case err != nil:
		return t.whenWanted(lostRun(err.Error()))
	case isClosed(run.Done()) && run.Exit().Lost != "":
		return t.whenWanted(run)
	default:
		t.noteReattach(before)
		t.resumeRendering(run)
		return run
	}
	return nil
}

func (t *task) attach(task driver.Task) (driver.Handle, error) {
	chosen := t.driver()
	if chosen == nil {
		return nil, fmt.Errorf("this node no longer has the driver %q", t.spec().Driver)
	}
	for retry := (backoff.Backoff{}); ; {
		run, err := chosen.Attach(t.r.present, task)
		if !driver.IsTransient(err) {
			return run, err
		}
		if retry == (backoff.Backoff{}) {
			t.note(eventDriver, "Cannot reattach to the task yet: "+err.Error())
		}
		if !backoff.Sleep(t.r.patient, retry.Next()) {
			return nil, err
		}
	}
}

// whenWanted holds back a run that was lost, as in a reboot, until the server
// has spoken: it may have replaced the allocation, which must then not restart.
func (t *task) whenWanted(run driver.Handle) driver.Handle {
	await(t.life.stopped, t.r.confirmed.done)
	return run
}

func (t *task) noteReattach(before progress) {
	if before.Phase != structs.TaskRunning {
		t.noteStart()
	}
	t.note(eventReattached, "The node's agent has restarted, and found the task again")
}

// lostRun stands in for a run of which nothing is left.
type lostRun string

func (lostRun) Done() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}
func (l lostRun) Exit() driver.Exit          { return driver.Exit{Lost: string(l)} }
func (lostRun) Signal(string) error          { return nil }
func (lostRun) Kill() error                  { return nil }
func (lostRun) Detach()                      {}
func (lostRun) Remove(context.Context) error { return nil }

// KnownToHaveStarted reports whether the server has heard of an allocation's start.
func KnownToHaveStarted(alloc *structs.Allocation) bool {
	for _, state := range alloc.Tasks {
		if !state.StartedAt.IsZero() {
			return true
		}
	}
	return alloc.Client == structs.ClientRunning || !alloc.StartTime.IsZero()
}

// Abandon gives up as lost an allocation whose record cannot be read.
func Abandon(cfg Config, alloc *structs.Allocation, dir allocdir.Dir) (*Runner, error) {
	started := *alloc
	started.StartTime = cmp.Or(started.StartTime, time.Now())
	return Start(cfg, &started, dir, Queue{})
}

// abandon reports as lost an allocation that has started here and left no
// record, once whatever can be found of it is dead.
func (r *Runner) abandon() {
	r.log.Warn("the server believes that an allocation runs here, and the node has no record of it")
	r.clearRuns()
	reported := r.Alloc().Tasks
	for _, t := range r.tasks {
		t.change(func(p *progress) {
			if p.TaskState = reported[t.name]; p.Phase != structs.TaskDead {
				p.Phase, p.Failed, p.FinishedAt = structs.TaskDead, true, time.Now()
				t.addEvent(structs.TaskEvent{Type: eventLost, Message: "The node has no record of this task"})
			}
		})
	}
	r.conclude(structs.ClientLost)
}
