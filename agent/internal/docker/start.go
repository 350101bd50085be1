package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/driverconfig"
	"github.com/drover-sched/drover/internal/backoff"
)

// Start implements [driver.Driver].
func (d *Driver) Start(ctx context.Context, task driver.Task) (driver.Handle, error) {
	s, err := d.prepare(ctx, task)
	if err != nil {
		return nil, err
	}
	held := d.images.hold(s.config.Image)
	var h *handle
	if err = s.getImage(ctx, held); err == nil {
		h, err = s.launch(ctx, held)
	}
	if err != nil {
		d.release(held)
		return nil, err
	}
	return h, nil
}

// prepare finds all the faults that it can before anything is downloaded.
func (d *Driver) prepare(ctx context.Context, task driver.Task) (*spec, error) {
	config, problems := d.read(task.Config, driverconfig.Fill)
	if err := faults(problems).err(); err != nil {
		return nil, err
	}
	if err := d.checkConsent(config); err != nil {
		return nil, err
	}
	e, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	s := d.newSpec(e, task, config)
	if err := errors.Join(s.addLimits(), s.addSecurityOptions(), s.addMounts()); err != nil {
		return nil, err
	}
	if err := s.addNetwork(ctx); err != nil {
		return nil, err
	}
	s.container.Env = s.environment()
	return s, nil
}

func (s *spec) getImage(ctx context.Context, held *image) error {
	if s.useSource(ctx, held) {
		return nil
	}
	if s.config.Load != "" {
		return s.engine.load(ctx, s.task, s.config)
	}
	id, isNew, err := s.driver.fetch(ctx, s.engine, s.config, s.task.Note)
	if err == nil && s.driver.images.record(held, id, isNew) {
		s.container.Labels[labelPulled] = string(held.name)
	}
	return err
}

// launch creates the container and starts it. The agent may be killed between
// any two of its steps, and [Driver.Attach] has an answer for each.
func (s *spec) launch(ctx context.Context, held *image) (*handle, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := backoff.WithGrace(ctx) // The engine goes on with a request that is abandoned.
	defer cancel()
	id, err := s.create(ctx)
	if err != nil {
		return nil, err
	}
	h, err := s.start(ctx, id, held)
	if err != nil {
		s.driver.discard(ctx, id, s.task)
	}
	return h, err
}

func (s *spec) create(ctx context.Context) (id string, err error) {
	name := containerName(s.task.Run)
	options := client.ContainerCreateOptions{Name: name, Config: &s.container, HostConfig: &s.host, NetworkingConfig: s.network}
	var pause backoff.Backoff
	for attempts := cmp.Or(s.config.CreateAttempts, 5); ; attempts-- {
		created, err := s.engine.ContainerCreate(ctx, options)
		switch {
		case err == nil:
			for _, warning := range created.Warnings {
				s.task.Note("The engine warns: " + warning)
			}
			return created.ID, nil
		case errdefs.IsNotFound(err): // the image has just been removed
			return "", driver.Transient(failure("create the container", err))
		case !errdefs.IsConflict(err):
			return "", failure("create the container", err)
		}
		// An earlier agent's request for this run was still under way when it died.
		if other, err := s.engine.inspect(ctx, name); err == nil && hasStarted(other) {
			return "", fmt.Errorf("the container %s has been started before", name)
		}
		_, _ = s.engine.ContainerRemove(ctx, name, client.ContainerRemoveOptions{RemoveVolumes: true}) // the next attempt will tell
		if attempts <= 1 || !backoff.Sleep(ctx, pause.Next()) {
			return "", driver.Transient(failure("create the container", err))
		}
	}
}

func (s *spec) start(ctx context.Context, id string, held *image) (*handle, error) {
	created, err := s.engine.inspect(ctx, id)
	if err != nil {
		return nil, failure("inspect the new container", err)
	}
	// A download gives the allocation's other tasks time to swap a source for a link.
	if err := s.recheckSources(); err != nil {
		return nil, err
	}
	if err := openFolders(s.task.Dirs, created.Mounts); err != nil {
		return nil, fmt.Errorf("cannot open the task's directories to the container: %w", err)
	}
	if err := markStarted(s.task); err != nil {
		return nil, fmt.Errorf("cannot record the start: %w", err)
	}
	if _, err := s.engine.ContainerStart(ctx, id, client.ContainerStartOptions{}); err != nil {
		return nil, startFailure("start the container", err)
	}
	started, err := s.engine.inspect(ctx, id) // for its address
	if err != nil {
		return nil, failure("inspect the started container", err)
	}
	return s.driver.watch(s.task, started, held)
}

// startFailure is transient also if a port is taken, perhaps by a run that is ending.
func startFailure(doing string, err error) error {
	if mentions(err, "address already in use", "port is already allocated") {
		return driver.Transient(failure(doing, err))
	}
	return failure(doing, err)
}

// discard removes the container of a start that failed. It may be running for
// all we know, so if the engine is away it is removed when that comes back.
func (d *Driver) discard(ctx context.Context, id string, task driver.Task) {
	if d.engine.Load().remove(ctx, id) == nil {
		_ = unmarkStarted(task) // at worst, the run is taken for lost
		return
	}
	d.spawn(func() { _ = d.persist(d.ctx, func(e *engine) error { return e.remove(d.ctx, id) }) })
}

// persist repeats a call until the engine answers it, or ctx ends.
func (d *Driver) persist(ctx context.Context, call func(*engine) error) error {
	var pause backoff.Backoff
	for {
		if err := call(d.engine.Load()); !isUnreachable(err) || !backoff.Sleep(ctx, pause.Next()) {
			return err
		}
	}
}
