package appdriver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/structs"
)

// DeleteTasksOptions qualifies [Driver.DeleteTasks]. The zero value stops each
// of the app's allocations, and the scheduler replaces it.
type DeleteTasksOptions struct {
	// Kill sends each running task SIGKILL instead. It heals by its restart policy, and then its reschedule policy.
	Kill bool
	// Nodes, if any, spares the allocations on all others.
	Nodes []string
}

func (d *driver) DeleteTasks(ctx context.Context, app *App, options DeleteTasksOptions) error {
	return do("DeleteTasks", app, func() error {
		nodeIDs, refusal := d.resolveNodes(ctx, options.Nodes)
		if refusal != nil {
			return refusal
		}
		victims, err := d.liveAllocs(ctx, app)
		if err != nil {
			return err
		}
		victims = slices.DeleteFunc(victims, func(alloc *structs.Allocation) bool {
			return nodeIDs != nil && !slices.Contains(nodeIDs, alloc.NodeID) || options.Kill && len(runningTasks(alloc)) == 0
		})
		switch {
		case len(victims) == 0: // A test that disturbs nothing must not pass for one that did.
			return structs.ErrConflict.Withf("it has no running task to delete")
		case options.Kill:
			return d.kill(ctx, victims)
		}
		for _, alloc := range victims {
			if _, err := d.cluster.StopAllocation(ctx, alloc.ID, structs.StopAllocationOptions{}); err != nil {
				return &Error{Node: alloc.NodeName, Err: fmt.Errorf("stopping %s: %w", alloc.Name(), err)}
			}
		}
		return nil
	})
}

func runningTasks(alloc *structs.Allocation) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(alloc.Tasks)), func(name string) bool { return alloc.Tasks[name].Phase != structs.TaskRunning })
}

func (d *driver) kill(ctx context.Context, victims []*structs.Allocation) error {
	for _, alloc := range victims {
		// A conflict means that its tasks have just ended by themselves.
		if err := d.nodes.Signal(ctx, alloc.ID, "", "SIGKILL"); err != nil && !errors.Is(err, structs.ErrConflict) {
			return &Error{Node: alloc.NodeName, Err: fmt.Errorf("killing %s: %w", alloc.Name(), err)}
		}
	}
	for _, alloc := range victims {
		if _, err := diagnose.Await(ctx, d.deathOf(alloc)); err != nil {
			return &Error{Node: alloc.NodeName, Err: err}
		}
	}
	return nil
}

// deathOf looks for the server to have heard that the runs which an allocation had are over.
func (d *driver) deathOf(before *structs.Allocation) diagnose.Look {
	return func(ctx context.Context, wait structs.Wait) (v diagnosis.Verdict, _ uint64, _ error) {
		now, index, err := d.cluster.Allocation(ctx, before.ID, wait)
		if errors.Is(err, structs.ErrNotFound) || err == nil && now.Finished() {
			return v, index, nil
		}
		if err != nil {
			return v, 0, err
		}
		for _, task := range runningTasks(now) {
			if was := before.Tasks[task]; was.Phase == structs.TaskRunning && was.Restarts == now.Tasks[task].Restarts {
				v.Obstacles = append(v.Obstacles, diagnosis.Obstacle{
					Kind: diagnosis.KindTask, Job: now.Job.ID, Group: now.Group, AllocID: now.ID, Task: task, Node: now.NodeName,
					Message: fmt.Sprintf("task %q of %s was killed, and its node has yet to report that", task, now.Name()),
				})
			}
		}
		return v, index, nil
	}
}
