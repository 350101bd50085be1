package server_test

import (
	"context"
	"fmt"
	"log"

	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// A server in this process, with a job submitted to it. The job waits, as there is no node yet.
func Example() {
	s, err := server.New(server.Config{}) // Set DataDir to keep the state.
	check(err)
	defer s.Close()

	ctx := context.Background()
	group := &structs.Group{Name: "app", Count: 3, Tasks: []*structs.Task{{Name: "main", Driver: "docker"}}}
	receipt, err := s.SubmitJob(ctx, &structs.Job{ID: "web", Groups: []*structs.Group{group}}, structs.SubmitOptions{})
	check(err)
	eval, err := s.AwaitEvaluation(ctx, receipt.EvalID())
	check(err)
	fmt.Println(eval.Failures["app"].Unplaced, "allocations wait for a node")
	// Output: 3 allocations wait for a node
}

// Any program can be a node, and run allocations in its own way. This one has
// a driver, "greet", that prints a line.
func Example_ownNodes() {
	s, err := server.New(server.Config{})
	check(err)
	defer s.Close()

	ctx := context.Background()
	node := structs.NodeAuth{ID: "greeter-1", Secret: "known only to this node"}
	_, err = s.RegisterNode(ctx, node, structs.NodeSpec{
		Capacity: structs.Size{CPU: 1000, MemoryMB: 700, DiskMB: 1000}, // for two tasks at a time
		Drivers:  map[string]structs.DriverStatus{"greet": {Detected: true, Healthy: true}},
	})
	check(err)
	_, err = s.Heartbeat(ctx, node) // A lasting node repeats this within the time that it returns.
	check(err)

	group := &structs.Group{Name: "guests", Count: 3, Tasks: []*structs.Task{{Name: "hello", Driver: "greet"}}}
	job := &structs.Job{ID: "welcome", Type: structs.JobTypeBatch, Groups: []*structs.Group{group}}
	_, err = s.SubmitJob(ctx, job, structs.SubmitOptions{})
	check(err)

	for done, seen := 0, uint64(0); done < group.Count; {
		allocs, index, err := s.AssignedAllocations(ctx, node, structs.Wait{After: seen})
		check(err)
		var reports []structs.AllocReport
		for _, alloc := range allocs {
			if alloc.Live() {
				fmt.Println("hello from", alloc.Name())
				reports = append(reports, structs.AllocReport{ID: alloc.ID, Status: structs.ClientComplete})
			}
		}
		_, err = s.ReportAllocations(ctx, node, reports)
		check(err)
		done, seen = done+len(reports), index
	}
	// Output:
	// hello from welcome.guests[0]
	// hello from welcome.guests[1]
	// hello from welcome.guests[2]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
