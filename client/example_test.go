package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// A job submitted over RPC. The server would normally be another process.
func Example() {
	s, err := server.New(server.Config{RPCAddr: "127.0.0.1:0"})
	check(err)
	defer s.Close()

	c := client.New(client.Config{Servers: []string{s.RPCAddr()}})
	defer c.Close()
	ctx := context.Background()
	group := &structs.Group{Name: "app", Count: 3, Tasks: []*structs.Task{{Name: "main", Driver: "docker"}}}
	receipt, err := c.SubmitJob(ctx, &structs.Job{ID: "web", Groups: []*structs.Group{group}}, structs.SubmitOptions{})
	check(err)
	_, err = c.AwaitEvaluation(ctx, receipt.EvalID())
	check(err)

	summary, _, err := c.JobSummary(ctx, structs.JobKey{ID: "web"}, structs.Wait{})
	check(err)
	fmt.Println(summary.Status, "with", summary.Groups["app"].Queued, "queued")

	if _, err := c.StopJob(ctx, structs.JobKey{ID: "db"}, structs.StopOptions{}); errors.Is(err, structs.ErrNotFound) {
		fmt.Println(err)
	}
	// Output:
	// pending with 3 queued
	// job "db" not found in namespace "default"
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
