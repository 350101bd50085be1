package runner

import (
	"context"
	"errors"
	"strings"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

// This file is what operators may ask of a running allocation.

func (r *Runner) task(name string) (*task, error) {
	var names []string
	for _, t := range r.tasks {
		if t.name == name {
			return t, nil
		}
		names = append(names, t.name)
	}
	return nil, structs.ErrNotFound.Withf("allocation %s has no task %q; it has %s", r.dir.ID(), name, strings.Join(names, ", "))
}

// chosen returns the named task or, with no name, all that match. Each must.
func (r *Runner) chosen(name string, match func(*task) bool) ([]*task, error) {
	if name == "" {
		if tasks := r.tasksThat(match); len(tasks) > 0 {
			return tasks, nil
		}
		return nil, structs.ErrConflict.Withf("allocation %s has no running task", r.dir.ID())
	}
	t, err := r.task(name)
	if err == nil && !match(t) {
		err = t.notRunning()
	}
	return []*task{t}, err
}

func (t *task) notRunning() error { return structs.ErrConflict.Withf("task %q is not running", t.name) }

// current returns the task's run, or nil if it has none.
func (t *task) current() driver.Handle {
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	return t.run
}

// Restart restarts a task or, with no name, those that run or wait to run again.
// It counts against no policy, and does not wait.
func (r *Runner) Restart(name string) error {
	if err := r.checkWanted(); err != nil {
		return err
	}
	tasks, err := r.chosen(name, func(t *task) bool {
		p := t.progress()
		return p.Phase == structs.TaskRunning || p.Phase == structs.TaskPending && !p.NextStart.IsZero()
	})
	if err != nil {
		return err
	}
	for _, t := range tasks {
		offer(t.interrupts, userRestart)
	}
	return nil
}

// RestartAll runs all the tasks again in their order, those that had finished too.
func (r *Runner) RestartAll() error {
	err := r.checkWanted()
	if err == nil {
		offer(r.rewinds, struct{}{})
	}
	return err
}

func (r *Runner) checkWanted() error {
	if r.halted.Err() != nil || r.Ended() {
		return structs.ErrConflict.Withf("allocation %s is stopping or has ended, so it cannot restart", r.dir.ID())
	}
	return nil
}

// Signal signals a task or, with no name, all that run.
func (r *Runner) Signal(name, signal string) error {
	tasks, err := r.chosen(name, (*task).isRunning)
	if err != nil {
		return err
	}
	for _, t := range tasks {
		err = errors.Join(err, t.signal(signal, "Task being sent signal "+signal))
	}
	return err
}

func (t *task) signal(signal, message string) error {
	run := t.current()
	if run == nil {
		return t.notRunning()
	}
	if err := run.Signal(signal); err != nil {
		return structs.ErrInvalid.Withf("cannot signal task %q: %v", t.name, err)
	}
	t.note(eventSignaling, message)
	return nil
}

// Exec runs a command beside a task, and returns its exit code.
func (r *Runner) Exec(ctx context.Context, name string, command structs.Command, streams structs.Streams) (int, error) {
	t, err := r.task(name)
	if err != nil {
		return 0, err
	}
	switch run := t.current().(type) {
	case nil:
		return 0, t.notRunning()
	case driver.Execer:
		return run.Exec(ctx, command, streams)
	default:
		return 0, structs.ErrInvalid.Withf("the driver %q cannot run commands in its tasks", t.spec().Driver)
	}
}

// Checks returns the latest result of each check.
func (r *Runner) Checks() []structs.CheckResult { return r.services.Results() }
