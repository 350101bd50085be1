package server_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// phones hands out the test phones that a node lists in its meta.
type phones struct{}

func (phones) Procure(on scheduler.Candidate, _ *structs.Task, count int) ([]string, error) {
	free := slices.DeleteFunc(strings.Fields(on.Node.Meta["phones"]), func(serial string) bool {
		return on.Used.HoldsCustom("phone", serial)
	})
	if len(free) < count {
		return nil, errors.New("all are in use")
	}
	return free[:count], nil
}

// A plug-in gives each allocation a phone of its own.
func Example_plugin() {
	s, err := server.New(server.Config{Plugins: []scheduler.Plugin{{Name: "phone", Procurer: phones{}}}})
	check(err)
	defer s.Close()

	ctx := context.Background()
	node := structs.NodeAuth{ID: "lab-1", Secret: "known only to this node"}
	_, err = s.RegisterNode(ctx, node, structs.NodeSpec{
		Capacity: structs.Size{CPU: 4000, MemoryMB: 4000, DiskMB: 4000},
		Drivers:  map[string]structs.DriverStatus{"raw_exec": {Detected: true, Healthy: true}},
		Meta:     map[string]string{"phones": "P100 P200"},
	})
	check(err)
	_, err = s.Heartbeat(ctx, node)
	check(err)

	task := &structs.Task{Name: "run", Driver: "raw_exec", Resources: structs.Resources{Custom: map[string]int{"phone": 1}}}
	job := &structs.Job{ID: "ui-tests", Groups: []*structs.Group{{Name: "shard", Count: 3, Tasks: []*structs.Task{task}}}}
	receipt, err := s.SubmitJob(ctx, job, structs.SubmitOptions{})
	check(err)
	eval, err := s.AwaitEvaluation(ctx, receipt.EvalID())
	check(err)

	allocs, _, err := s.AssignedAllocations(ctx, node, structs.Wait{})
	check(err)
	for _, alloc := range allocs {
		fmt.Println(alloc.Name(), alloc.Claims.Custom[0].IDs)
	}
	fmt.Println(eval.Failures["shard"].Exhausted)
	// Output:
	// ui-tests.shard[0] [P100]
	// ui-tests.shard[1] [P200]
	// map[phone: all are in use:1]
}
