package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/atomicfile"
)

// Attach implements [driver.Driver]. What it finds depends on when the last
// agent ended:
//
//	no container, no mark   before the container was created
//	a container, unstarted  before the engine heard the start; it is removed
//	a container, started    at any time after
//	no container, a mark    after, and someone has removed the container
func (d *Driver) Attach(ctx context.Context, task driver.Task) (driver.Handle, error) {
	e, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	name := containerName(task.Run)
	found, err := e.inspect(ctx, name)
	switch {
	case errdefs.IsNotFound(err) && isMarkedStarted(task):
		return nil, fmt.Errorf("the container %s has been removed", name)
	case errdefs.IsNotFound(err):
		return nil, driver.ErrNotStarted
	case err != nil:
		return nil, driver.Transient(failure("find the container", err))
	case !hasStarted(found):
		return nil, e.withdraw(ctx, task, found)
	}
	return d.adopt(task, found)
}

func (d *Driver) adopt(task driver.Task, found container.InspectResponse) (driver.Handle, error) {
	if err := errors.Join(markStarted(task), openFolders(task.Dirs, found.Mounts)); err != nil {
		task.Note("Cannot restore the task's directories: " + err.Error())
	}
	pulled := imageName(found.Config.Labels[labelPulled])
	held := d.images.hold(cmp.Or(pulled, imageName(found.Config.Image)))
	d.images.record(held, found.Image, pulled != "")
	h, err := d.watch(task, found, held)
	if err != nil {
		d.release(held)
		return nil, driver.Transient(err) // the container is still there
	}
	return h, nil
}

func hasStarted(c container.InspectResponse) bool {
	started, _ := time.Parse(time.RFC3339Nano, c.State.StartedAt)
	return c.State.Running || started.Unix() > 0
}

// withdraw removes a container that has not started, so that it never will. The
// dead agent's request to start it may still be in the engine. If that wins, the
// removal is refused, or else the container has run and ended in the meantime.
func (e *engine) withdraw(ctx context.Context, task driver.Task, c container.InspectResponse) error {
	if err := unmarkStarted(task); err != nil {
		return driver.Transient(err)
	}
	if _, err := e.ContainerRemove(ctx, c.ID, client.ContainerRemoveOptions{RemoveVolumes: true}); err != nil {
		return driver.Transient(failure("remove a container that had not started", err))
	}
	if e.sawStart(ctx, c) {
		return errors.Join(errors.New("the container ran and ended just as it was being removed"), markStarted(task))
	}
	return driver.ErrNotStarted
}

// sawStart reports whether the engine's recent events include the container's start.
func (e *engine) sawStart(ctx context.Context, c container.InspectResponse) bool {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	recent := e.Events(ctx, client.EventsListOptions{
		Since: c.Created, Until: time.Now().Format(time.RFC3339Nano),
		Filters: client.Filters{}.Add("container", c.ID).Add("event", "start"),
	})
	select {
	case <-recent.Messages:
		return true
	case <-recent.Err: //nolint:errcheck // it is how the list ends
		return false
	}
}

// markStarted records that the engine is about to be asked to start the run. The
// mark is the run's first checkpoint, so it also says where its output begins.
func markStarted(task driver.Task) error {
	if isMarkedStarted(task) {
		return nil
	}
	return atomicfile.Save(checkpointPath(task), checkpoint{}.withEnds(task.Logs))
}

func isMarkedStarted(task driver.Task) bool {
	_, err := os.Stat(checkpointPath(task))
	return !errors.Is(err, fs.ErrNotExist)
}

func unmarkStarted(task driver.Task) error { return os.RemoveAll(checkpointPath(task)) }
