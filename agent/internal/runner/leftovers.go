package runner

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
)

// removalTimeout keeps a driver that hangs from holding up an allocation's end.
// What it leaves is swept up when the node next reconciles.
const removalTimeout = 30 * time.Second

// ClearRuns kills and removes every run that has left a trace in an allocation's record.
func ClearRuns(ctx context.Context, cfg Config, dir allocdir.Dir) {
	for _, run := range dir.Runs() {
		if err := clearRun(ctx, cfg, dir, run); err != nil && ctx.Err() == nil {
			cfg.Logger.Warn("cannot clear away a task's run", "alloc", dir.ID(), "task", run.Task, "error", err)
		}
	}
}

func (r *Runner) clearRuns() { ClearRuns(r.present, r.cfg, r.dir) }

func clearRun(ctx context.Context, cfg Config, dir allocdir.Dir, run allocdir.Run) error {
	chosen := cfg.Drivers[run.Driver]
	if chosen == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	handle, err := chosen.Attach(ctx, bareTask(cfg, dir, run))
	if errors.Is(err, driver.ErrNotStarted) {
		return os.RemoveAll(dir.RunDir(run))
	} else if err != nil {
		return err
	}
	if !isClosed(handle.Done()) {
		err = handle.Kill()
	}
	if !endsWithin(ctx, handle, removalTimeout) {
		handle.Detach()
		return errors.Join(errors.New("it does not die"), err)
	}
	return remove(ctx, dir, run, handle)
}

func (r *Runner) removeRun(run allocdir.Run, handle driver.Handle) {
	ctx, cancel := context.WithTimeout(r.present, removalTimeout)
	defer cancel()
	if err := remove(ctx, r.dir, run, handle); err != nil && !r.left() {
		r.log.Warn("cannot clear away a task's run", "task", run.Task, "error", err)
	}
}

func remove(ctx context.Context, dir allocdir.Dir, run allocdir.Run, handle driver.Handle) error {
	if err := handle.Remove(ctx); err != nil {
		return err
	}
	return os.RemoveAll(dir.RunDir(run))
}

func (r *Runner) bareTask(run allocdir.Run) driver.Task { return bareTask(r.cfg, r.dir, run) }

// bareTask describes a run as far as that takes no job.
func bareTask(cfg Config, dir allocdir.Dir, run allocdir.Run) driver.Task {
	return driver.Task{
		Run:  driver.Run{NodeID: cfg.Host().Node.ID, AllocID: dir.ID(), Task: run.Task, Number: run.Number},
		Dirs: dirsOf(dir, run.Task), StateDir: dir.RunDir(run),
		Logs:      driver.Logs{AllocDir: dir.Path, Task: run.Task},
		Ephemeral: cfg.Ephemeral, Note: func(string) {},
	}
}

func dirsOf(dir allocdir.Dir, task string) driver.Dirs {
	own := dir.Task(task)
	return driver.Dirs{Alloc: dir.Path, Shared: dir.Shared(), Task: own.Path, Local: own.Local, Secrets: own.Secrets, Tmp: own.Tmp}
}
