// Package drain decides what a drain can wait for no longer, and when it is
// over. Moving services meanwhile is the reconciler's affair.
package drain

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Decision is what to do about a draining node.
type Decision struct {
	Stop []*structs.Allocation
	Done bool
}

// Step decides for a drain whose node's allocations have changed, or whose
// deadline has come. Batch work is left to finish, and system work goes last.
func Step(drain *structs.Drain, allocs []*structs.Allocation, now time.Time) Decision {
	var system, other []*structs.Allocation
	for _, alloc := range allocs {
		switch {
		case alloc.Finished():
		case alloc.Job.Type != structs.JobTypeSystem:
			other = append(other, alloc)
		case !drain.IgnoreSystem:
			system = append(system, alloc)
		}
	}
	overdue := !drain.ForceTime.IsZero() && !drain.ForceTime.After(now)
	if !overdue && other != nil {
		return Decision{}
	}
	told := func(a *structs.Allocation) bool { return !a.Live() || a.Wish == structs.WishDrain }
	return Decision{Done: overdue || system == nil, Stop: slices.DeleteFunc(append(other, system...), told)}
}

// Movers returns the job of each live service allocation, which is moved at its own pace.
func Movers(allocs []*structs.Allocation) (jobs []*structs.Job) {
	for _, alloc := range allocs {
		if alloc.Live() && alloc.Job.Type == structs.JobTypeService {
			jobs = append(jobs, alloc.Job)
		}
	}
	return jobs
}

// Index knows which services have work on draining nodes, so that only their
// health calls for an evaluation. The zero value is empty.
type Index struct {
	byNode map[string][]*structs.Job
	counts map[structs.JobKey]int
}

// Set replaces a node's movers.
func (x *Index) Set(nodeID string, movers []*structs.Job) {
	if x.byNode == nil {
		x.byNode, x.counts = map[string][]*structs.Job{}, map[structs.JobKey]int{}
	}
	for _, job := range x.byNode[nodeID] {
		if x.counts[job.Key()]--; x.counts[job.Key()] == 0 {
			delete(x.counts, job.Key())
		}
	}
	for _, job := range movers {
		x.counts[job.Key()]++
	}
	if x.byNode[nodeID] = movers; movers == nil {
		delete(x.byNode, nodeID)
	}
}

// Has reports whether a job has work to move.
func (x *Index) Has(key structs.JobKey) bool { return x.counts[key] > 0 }
