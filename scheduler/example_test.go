package scheduler_test

import (
	"fmt"
	"time"

	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This builds a state by hand, and schedules a job of which only two copies fit.
func Example() {
	now, w := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), state.NewWriter(state.Empty())
	for _, id := range []string{"n1", "n2"} {
		node := &structs.Node{ID: id, NodeSpec: structs.NodeSpec{
			Capacity: structs.Size{CPU: 1000, MemoryMB: 1024, DiskMB: 1024},
			Drivers:  map[string]structs.DriverStatus{"docker": {Detected: true, Healthy: true}},
		}}
		node.SetDefaults()
		w.Apply(now, state.PutNode{ID: id, Spec: node.NodeSpec}, state.SetNodeState{ID: id, Status: structs.NodeReady})
	}
	snapshot := w.Snapshot()

	job := &structs.Job{ID: "web", Groups: []*structs.Group{{
		Name: "app", Count: 3,
		Tasks: []*structs.Task{{Name: "main", Driver: "docker", Resources: structs.Resources{MemoryMB: 600}}},
	}}}
	job.SetDefaults()

	in, lastID := scheduler.Gather(&snapshot.View, job.Key(), job), 0
	in.Now, in.NewID = now, func() string { lastID++; return fmt.Sprint("id-", lastID) }
	result := scheduler.NewFleet(snapshot).Schedule(in)

	for _, p := range result.Plan.Placements {
		fmt.Printf("%s[%d] on %s\n", p.Group, p.Index, p.NodeID)
	}
	failure := result.Failures["app"]
	fmt.Println(failure.Unplaced, "unplaced:", failure.Exhausted)
	// Output:
	// app[0] on n1
	// app[1] on n2
	// 1 unplaced: map[memory:2]
}
