package bench

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/drover-sched/drover/structs"
)

var errAudit = errors.New("the audit failed")

func auditf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errAudit, fmt.Sprintf(format, args...))
}

// A demand is a further check on each allocation.
type demand func(*structs.Allocation) error

// audit reads the jobs' allocations back, and fails unless they are as they should be.
func (c *cluster) audit(jobs []*structs.Job, demands ...demand) error {
	t := newTally(c.nodes)
	_, err := c.step("auditing", len(jobs), func(done *atomic.Int64) error {
		for _, job := range jobs {
			allocs, _, err := c.user.JobAllocations(c.ctx, job.Key(), structs.Wait{})
			if err == nil {
				err = t.addJob(job, allocs, demands...)
			}
			if err != nil {
				return err
			}
			done.Add(1)
		}
		return nil
	})
	return err
}

// tally counts allocations by what was asked for and offered, not by the server's own sums.
type tally struct {
	free map[string]structs.Size // by node
	ids  map[string]bool
}

func newTally(nodes []node) *tally {
	t := &tally{free: make(map[string]structs.Size, len(nodes)), ids: map[string]bool{}}
	for _, n := range nodes {
		t.free[n.auth.ID] = nodeSize
	}
	return t
}

// addJob demands exactly one allocation for each slot of the job.
func (t *tally) addJob(job *structs.Job, allocs []*structs.Allocation, demands ...demand) error {
	if want := countAllocs(job); len(allocs) != want {
		return auditf("%s has %d allocations, not %d", job.ID, len(allocs), want)
	}
	filled := make(map[string][]bool, len(job.Groups))
	for _, group := range job.Groups {
		filled[group.Name] = make([]bool, group.Count)
	}
	for _, alloc := range allocs {
		switch slots := filled[alloc.Group]; {
		case alloc.Index < 0 || alloc.Index >= len(slots):
			return auditf("%s was not asked for", alloc.Name())
		case slots[alloc.Index]:
			return auditf("%s was placed twice", alloc.Name())
		case !alloc.Live():
			return auditf("%s is not live", alloc.Name())
		}
		filled[alloc.Group][alloc.Index] = true
		if err := t.add(alloc); err != nil {
			return err
		}
		for _, check := range demands {
			if err := check(alloc); err != nil {
				return err
			}
		}
	}
	return nil
}

// add demands that an allocation is new, and fits its node.
func (t *tally) add(alloc *structs.Allocation) error {
	free, known := t.free[alloc.NodeID]
	switch lacking := free.Lacks(allocSize); {
	case t.ids[alloc.ID]:
		return auditf("two allocations have the ID %s", alloc.ID)
	case !known:
		return auditf("%s is on the unknown node %q", alloc.Name(), alloc.NodeID)
	case lacking != "":
		return auditf("node %s has too little %s for its allocations", alloc.NodeID, lacking)
	}
	t.ids[alloc.ID], t.free[alloc.NodeID] = true, free.Minus(allocSize)
	return nil
}

func healthyAt(version uint64) demand {
	return func(alloc *structs.Allocation) error {
		if !alloc.Available() || alloc.Job.Version != version {
			return auditf("%s is not running and healthy at version %d", alloc.Name(), version)
		}
		return nil
	}
}
