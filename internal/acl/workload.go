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
			for _, kept := range st.JobHistory(a.Job.Key()) {
				if kept.Job.Version == a.Fallback.RunningVersion {
					lookIn(kept.Job)
				}
			}
		} else if a.Fallback == nil || !a.Fallback.Reserved {
			break
		}
	}
	return tasks
}

// workloadOf names a task of an allocation. The children of a job go by their parent's ID.
func workloadOf(alloc *structs.Allocation, task string) structs.Workload {
	w := structs.Workload{Namespace: alloc.Job.Namespace, Job: alloc.Job.ID, Group: alloc.Group, Task: task}
	if origin := alloc.Job.Origin; origin != nil {
		w.Job = origin.ParentID
	}
	return w
}

// covers reports whether a task is among those that a policy names.
func covers(named, task structs.Workload) bool {
	within := func(scope, name string) bool { return scope == "" || scope == name }
	return named.Namespace == task.Namespace && within(named.Job, task.Job) && within(named.Group, task.Group) && within(named.Task, task.Task)
}
