package acl

import (
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// AsksForToken reports whether an allocation may run a task of that name which is given a workload token.
func AsksForToken(st *state.Snapshot, alloc *structs.Allocation, task string) bool {
	return slices.ContainsFunc(tasksNamed(st, alloc, task), func(t *structs.Task) bool { return t.Identity != structs.Identity{} })
}

// tasksNamed looks in the allocation's own version, and in those that its node has fallen back to or still may.
func tasksNamed(st *state.Snapshot, alloc *structs.Allocation, name string) (tasks []*structs.Task) {
	lookIn := func(job *structs.Job) {
		if group := job.Group(alloc.Group); group != nil && group.Task(name) != nil {
			tasks = append(tasks, group.Task(name))
		}
	}
	for a := alloc; a != nil; a = st.Allocation(a.Previous) {
		lookIn(a.Job)
		if a.FellBack() { // The allocation before it may have been collected.
			for _, job := range st.JobVersions(a.Job.Key()) {
				if job.Version == a.Fallback.RunningVersion {
					lookIn(job)
				}
			}
		} else if a.Fallback == nil || !a.Fallback.Reserved {
			break
		}
	}
	return tasks
}
