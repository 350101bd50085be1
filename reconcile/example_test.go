package reconcile_test

import (
	"fmt"
	"time"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// oneNode is a cluster of a single node. A job that has not changed asks nothing more of it.
type oneNode struct {
	reconcile.Nodes
	node *structs.Node
}

func (c oneNode) Node(string) *structs.Node { return c.node }

// The job wants two allocations. It has one, on a node that is down.
func ExampleReconcile() {
	job := &structs.Job{ID: "web", Groups: []*structs.Group{{
		Name: "app", Count: 2, Tasks: []*structs.Task{{Name: "main", Driver: "docker"}},
	}}}
	job.SetDefaults()
	running := &structs.Allocation{
		ID: "a1", Job: job, Group: "app", NodeID: "n1", Desired: structs.DesiredRun, Client: structs.ClientRunning,
	}

	result := reconcile.Reconcile(reconcile.Input{
		Job:    job,
		Allocs: []*structs.Allocation{running},
		Nodes:  oneNode{node: &structs.Node{ID: "n1", Status: structs.NodeDown}},
		Now:    time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	})

	for _, stop := range result.Stops {
		fmt.Printf("stop %s: %s\n", stop.Alloc.Name(), stop.Reason)
	}
	for _, place := range result.Places {
		fmt.Printf("place %s[%d]\n", place.Group.Name, place.Index)
	}
	// Output:
	// stop web.app[0]: alloc is lost since its node is down
	// place app[0]
	// place app[1]
}
