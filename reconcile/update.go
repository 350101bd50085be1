package reconcile

import (
	"maps"
	"reflect"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// tasksDiffer reports whether the running tasks of a group could tell one
// version from the other, so that an update must replace them.
//
// It names the fields that do not matter, and compares all others: a field
// added later is destructive until someone decides otherwise.
func tasksDiffer(oldJob *structs.Job, old *structs.Group, newJob *structs.Job, updated *structs.Group) bool {
	if len(old.Tasks) != len(updated.Tasks) || !reflect.DeepEqual(runningGroup(old), runningGroup(updated)) {
		return true
	}
	return slices.ContainsFunc(updated.Tasks, func(task *structs.Task) bool {
		was := old.Task(task.Name)
		return was == nil || !reflect.DeepEqual(runningTask(oldJob, old, was), runningTask(newJob, updated, task))
	})
}

// runningGroup blanks what can change around a running allocation.
func runningGroup(group *structs.Group) structs.Group {
	g := *group
	g.Tasks, g.Meta = nil, nil // compared task by task
	g.Count, g.Scaling, g.Services = 0, nil, nil
	g.Constraints, g.Affinities, g.Spreads = nil, nil, nil
	g.Reschedule, g.Update, g.Migrate, g.Disconnect = nil, nil, nil, nil
	g.Disruption, g.Fallback = nil, nil
	g.ShutdownDelay, g.MaxRunDuration = 0, 0
	return g
}

// runningTask blanks what can change around a running task.
func runningTask(job *structs.Job, group *structs.Group, task *structs.Task) structs.Task {
	t := *task
	t.Constraints, t.Affinities, t.Services = nil, nil, nil
	t.Leader, t.KillSignal, t.KillTimeout, t.ShutdownDelay = false, "", 0, 0
	t.Logs = structs.Logs{Disabled: task.Logs.Disabled}
	t.Restart = &structs.RestartPolicy{RenderTemplates: task.Restart.RenderTemplates}
	t.Meta = map[string]string{}
	for _, meta := range []map[string]string{job.Meta, group.Meta, task.Meta} {
		maps.Copy(t.Meta, meta)
	}
	return t
}
