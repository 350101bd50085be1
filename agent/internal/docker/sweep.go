package docker

import (
	"context"
	"slices"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/backoff"
)

// Runs implements [driver.Sweeper].
func (d *Driver) Runs(ctx context.Context, nodeID string) ([]driver.Run, error) {
	e, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	filters := client.Filters{}.Add("label", labelNode+"="+nodeID, labelDriver+"="+d.name)
	found, err := e.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: filters})
	if err != nil {
		return nil, failure("list containers", err)
	}
	var runs []driver.Run
	for _, c := range found.Items {
		// The name must agree: "docker commit" hands labels on to others' containers.
		if run := runOf(c.Labels); slices.Contains(c.Names, "/"+containerName(run)) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// Destroy implements [driver.Sweeper].
func (d *Driver) Destroy(ctx context.Context, run driver.Run) error {
	e, err := d.connect(ctx)
	if err != nil {
		return err
	}
	return e.remove(ctx, containerName(run))
}

// remove kills a container, and deletes it along with its unnamed volumes.
func (e *engine) remove(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var pause backoff.Backoff
	for {
		_, err := e.ContainerRemove(ctx, name, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		if err == nil || errdefs.IsNotFound(err) {
			return nil
		}
		if !errdefs.IsConflict(err) || !backoff.Sleep(ctx, pause.Next()) { // a conflict is another removal
			return failure("remove the container", err)
		}
	}
}
