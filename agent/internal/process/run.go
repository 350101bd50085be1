//go:build linux || darwin

package process

import (
	"context"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/shim"
)

// run is the handle of both drivers.
type run struct{ *shim.Handle }

var (
	_ driver.Execer = run{}
	_ driver.Meter  = run{}
)

func checkSystem() error { return nil }

func start(ctx context.Context, task driver.Task, spec shim.Spec) (driver.Handle, error) {
	return wrap(shim.Start(ctx, task, spec))
}

func attach(ctx context.Context, task driver.Task) (driver.Handle, error) {
	return wrap(shim.Attach(ctx, task))
}

func wrap(handle *shim.Handle, err error) (driver.Handle, error) {
	if err != nil {
		return nil, err
	}
	return run{handle}, nil
}

// Usage implements [driver.Meter].
func (r run) Usage(ctx context.Context) (driver.Usage, error) {
	group, shimPID, err := r.Whereabouts()
	switch {
	case err != nil:
		return driver.Usage{}, err
	case group != nil:
		return group.Usage()
	default:
		return descendantsUsage(ctx, shimPID)
	}
}

// descendants lists all that stem from a process, given each one's children.
func descendants[P any](root int, children map[int][]P, pidOf func(P) int) []P {
	var found []P
	adopt := func(pid int) {
		found = append(found, children[pid]...)
		delete(children, pid) // the table is no snapshot, and so may have a cycle
	}
	adopt(root)
	for i := 0; i < len(found); i++ {
		adopt(pidOf(found[i]))
	}
	return found
}
