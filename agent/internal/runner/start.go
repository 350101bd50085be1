package runner

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/taskenv"
	"github.com/drover-sched/drover/structs"
)

// startRun starts the task once. If it cannot, it settles what follows and returns nil.
func (t *task) startRun() driver.Handle {
	var launch driver.Task
	var run driver.Handle
	for _, step := range []struct {
		failure string
		do      func(context.Context) error
	}{
		{eventSetupFailure, t.giveToken},
		{eventArtifactFailure, t.fetchArtifacts},
		{eventTemplate, t.renderTemplates},
		{eventSetupFailure, func(ctx context.Context) (err error) { launch, err = t.surroundings(ctx); return err }},
		{eventFailedValidation, func(context.Context) error { return t.interpolate(&launch) }},
		{eventSetupFailure, func(context.Context) error { return t.recordRun(launch) }},
		{eventDriverFailure, func(ctx context.Context) (err error) { run, err = t.driver().Start(ctx, launch); return err }},
	} {
		err := t.life.stopped.Err()
		if err == nil {
			err = step.do(t.life.stopped)
		}
		if err != nil {
			_ = os.Remove(launch.StateDir) // It may not have been made. Any notes in it are for ClearRuns.
			t.failedToStart(step.failure, err)
			return nil
		}
	}
	t.noteStart()
	t.r.services.TaskRestarted(t.name)
	return run
}

// describe returns what is known of a run without asking anyone.
func (t *task) describe(number int) driver.Task {
	alloc, spec, node := t.r.Alloc(), t.spec(), t.r.cfg.Host().Node
	task := t.r.bareTask(allocdir.Run{Driver: spec.Driver, Task: t.name, Number: number})
	task.Job, task.Group, task.DNS = alloc.Job.Key(), alloc.Group, t.r.group().Network.DNS
	task.Limits, task.Source = taskenv.LimitsOf(alloc, spec, node), t.restoredSource()
	task.Note = t.noteFromDriver
	if alloc.Claims != nil {
		task.Ports = alloc.Claims.Ports
	}
	if !spec.Logs.Disabled {
		task.Logs.Files, task.Logs.FileBytes = max(1, spec.Logs.MaxFiles), int64(max(1, spec.Logs.MaxFileSizeMB))<<20
	}
	return task
}

// surroundings describes the next run, with its network and volumes.
func (t *task) surroundings(ctx context.Context) (task driver.Task, err error) {
	task = t.describe(t.progress().Runs + 1)
	if task.Network, err = t.r.openNetwork(ctx); err != nil {
		return task, fmt.Errorf("setting up the group's network: %w", err)
	}
	env := t.env(nil)
	for _, asked := range t.spec().VolumeMounts {
		mount, err := t.r.mountFor(ctx, asked, env)
		if err != nil {
			return task, fmt.Errorf("mounting volume %q: %w", asked.Volume, err)
		}
		task.Mounts = append(task.Mounts, mount)
	}
	return task, nil
}

func (r *Runner) mountFor(ctx context.Context, asked structs.VolumeMount, env taskenv.Env) (driver.Mount, error) {
	alloc, volumes := r.Alloc(), r.group().Volumes
	i := slices.IndexFunc(volumes, func(v structs.Volume) bool { return v.Name == env.Expand(asked.Volume) })
	if i < 0 {
		return driver.Mount{}, fmt.Errorf("group %q has no such volume", alloc.Group)
	}
	volume := volumes[i]
	if volume.PerAlloc {
		volume.Source += "[" + strconv.Itoa(alloc.Index) + "]"
	}
	found, err := r.cfg.Volume(ctx, alloc.Job.Namespace, volume.Source)
	return driver.Mount{
		Source: found.Path, Target: env.Expand(asked.Destination),
		ReadOnly:    asked.ReadOnly || volume.ReadOnly || found.ReadOnly || volume.AccessMode == structs.AccessReaderOnly,
		Propagation: asked.PropagationMode, SELinux: asked.SELinuxLabel,
	}, err
}

// env returns the task's environment, with what its templates add.
func (t *task) env(fromTemplates map[string]string) taskenv.Env {
	return t.r.cfg.Host().For(t.r.Alloc(), t.spec(), taskenv.View{Dir: t.r.dir, Confined: t.isConfined()}, t.withToken(fromTemplates))
}

func (t *task) isConfined() bool {
	_, confined := t.driver().(driver.Confiner)
	return confined
}

func (t *task) interpolate(task *driver.Task) error {
	drain(t.interrupts) // This start serves every restart that was asked for before it.
	added, err := t.templateEnv()
	if err != nil {
		return err
	}
	spec, env := t.spec(), t.env(added)
	task.Env, task.User = env.Vars, env.Expand(spec.User)
	task.Config, err = env.ExpandConfig(spec.Config)
	return err
}

// recordRun puts the run on disk before it can begin.
func (t *task) recordRun(task driver.Task) error {
	t.change(func(p *progress) {
		if p.Runs, p.Open, p.Noted = task.Number, true, nil; p.Budget.WindowStart.IsZero() {
			p.Budget.WindowStart = time.Now()
		}
	})
	err := t.r.save()
	if err == nil {
		err = os.MkdirAll(task.StateDir, 0o700)
	}
	if err != nil {
		return fmt.Errorf("recording the task's start: %w", err)
	}
	return nil
}

// runDir names the task's latest run.
func (t *task) runDir() allocdir.Run {
	return allocdir.Run{Driver: t.spec().Driver, Task: t.name, Number: t.progress().Runs}
}
