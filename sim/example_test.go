package sim_test

import (
	"log"
	"os"
	"time"

	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/structs"
)

func Example() {
	cluster := sim.New(sim.Config{Trace: os.Stdout})
	spec := structs.NodeSpec{
		Capacity: structs.Size{CPU: 4000, MemoryMB: 8192, DiskMB: 10_000},
		Drivers:  map[string]structs.DriverStatus{"raw_exec": {Detected: true, Healthy: true}},
	}
	check(cluster.AddNode("a", spec))
	check(cluster.AddNode("b", spec))

	_, err := cluster.SubmitJob(&structs.Job{ID: "web", Groups: []*structs.Group{
		{Name: "app", Count: 1, Tasks: []*structs.Task{{Name: "main", Driver: "raw_exec"}}},
	}}, structs.SubmitOptions{})
	check(err)
	cluster.Sync()

	check(cluster.SilenceNode("a"))
	cluster.Advance(time.Minute)
	// Output:
	// web[0] place on a
	// web v0: Deployment is running
	// web v0: Deployment completed successfully
	// node a down
	// web[0] stop on a: alloc is lost since its node is down
	// web[0] place on b
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
