package plan_test

import (
	"cmp"
	"fmt"
	"log"
	"time"

	"github.com/drover-sched/drover/plan"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Two plans were made from the same state, and each wants most of its one node.
func Example() {
	now, queue := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), plan.NewQueue(state.Empty())
	size := structs.Size{CPU: 600, MemoryMB: 600}
	job := &structs.Job{ID: "web", Groups: []*structs.Group{{Name: "app", Count: 2}}}
	job.SetDefaults()
	queue.Add(now,
		state.PutJob{Job: job},
		state.PutNode{ID: "n1", Spec: structs.NodeSpec{Capacity: structs.Size{CPU: 1000, MemoryMB: 1000}}},
		state.SetNodeState{ID: "n1", Status: structs.NodeReady},
	)
	seen := queue.State().Index()

	for i, id := range []string{"a1", "a2"} {
		verdict := plan.Verify(queue.State(), &structs.Plan{
			Job: job.Key(), JobIndex: job.ModifyIndex, StateIndex: seen,
			Placements: []structs.Placement{{ID: id, Group: "app", Index: i, NodeID: "n1", Size: size}},
		})
		queue.Add(now, state.ApplyPlan{Plan: verdict.Accepted})
		fmt.Println(id, cmp.Or(verdict.Cause, "is accepted"))
	}

	store := state.NewStore()
	if err := store.Commit(queue.Next().Entry); err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(store.Current().NodeAllocations("n1")), "committed")
	// Output:
	// a1 is accepted
	// a2 a node no longer has room
	// 1 committed
}
