package cli

import (
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"
)

func TestStartupSortsAllocations(t *testing.T) {
	const before, after = 5, 15
	group := api.NewTaskGroup("g", 1).AddTask(&api.Task{Name: "main"}).
		AddTask(&api.Task{Name: "last", Lifecycle: &api.TaskLifecycle{Hook: api.TaskLifecycleHookPoststop}})
	start := startup{job: new(api.Job).AddTaskGroup(group), since: 10}
	running := api.TaskState{State: "running"}

	for name, c := range map[string]struct {
		created               uint64
		desired, status, next string
		main                  api.TaskState
		want                  string
	}{
		"not yet reported":        {after, "run", "pending", "", api.TaskState{}, "waiting"},
		"only a prestart task":    {after, "run", "running", "", api.TaskState{State: "pending"}, "waiting"},
		"all but a poststop task": {after, "run", "running", "", running, "running"},
		"left as it was":          {before, "run", "running", "", running, "running"},
		"done":                    {after, "run", "complete", "", api.TaskState{State: "dead", Restarts: 1}, "complete"},
		"about to restart":        {before, "run", "pending", "", api.TaskState{State: "pending", Restarts: 1}, "failed"},
		"failed and replaced":     {after, "stop", "failed", "other", api.TaskState{State: "dead", Failed: true}, "failed"},
		"stopped meanwhile":       {after, "stop", "complete", "", api.TaskState{State: "dead"}, "failed"},
		"lost":                    {after, "stop", "lost", "", running, "failed"},
		"moved meanwhile":         {after, "stop", "running", "other", running, ""},
		"an earlier failure":      {before, "run", "failed", "", api.TaskState{State: "dead", Failed: true}, ""},
		"on its way out":          {before, "stop", "running", "", running, ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := start.assess([]*api.AllocationListStub{{
				TaskGroup: "g", CreateIndex: c.created, DesiredStatus: c.desired, ClientStatus: c.status, NextAllocation: c.next,
				TaskStates: map[string]*api.TaskState{"main": &c.main, "last": {State: "pending"}},
			}})
			counts := map[string]int{"waiting": len(p.waiting), "running": len(p.running), "complete": len(p.complete), "failed": len(p.failed)}
			for kind, count := range counts {
				must.Eq(t, kind == c.want, count == 1, must.Sprint(counts))
			}
		})
	}
}
