// Command embed runs a drover server and a node in one process, runs a batch job on them, and
// prints what the job wrote. docs/embedding.md walks through it.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/jobspec"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

const jobFile = `
job "greet" {
  type = "batch"

  task "echo" {
    driver = "raw_exec"
    config {
      command = "/bin/echo"
      args    = ["Hello from ${node.unique.name}"]
    }
  }
}`

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	s, err := server.New(server.Config{}) // Set DataDir to keep the state.
	if err != nil {
		return err
	}
	defer s.Close()
	node, err := agent.Start(agent.Config{Server: s, Name: "n1", EnableRawExec: true})
	if err != nil {
		return err
	}
	defer node.Close()

	alloc, err := runJob(ctx, s)
	if err != nil {
		return err
	}
	fmt.Println(alloc.Name(), "is", alloc.Client)

	logs, err := remote.New(node).Logs(ctx, alloc.ID, structs.LogRequest{Task: "echo"})
	if err != nil {
		return err
	}
	defer logs.Close()
	_, err = io.Copy(os.Stdout, logs)
	return err
}

// runJob submits the job, and returns its one allocation once that has finished.
func runJob(ctx context.Context, s *server.Server) (*structs.Allocation, error) {
	file, err := jobspec.Parse("greet.nomad.hcl", []byte(jobFile), jobspec.Options{})
	if err != nil {
		return nil, err
	}
	job, _, err := file.Job()
	if err != nil {
		return nil, err
	}

	if _, err := s.SubmitJob(ctx, job, structs.SubmitOptions{}); err != nil {
		return nil, err
	}
	var wait structs.Wait
	for {
		allocs, index, err := s.JobAllocations(ctx, job.Key(), wait)
		if err != nil {
			return nil, err
		}
		if len(allocs) > 0 && allocs[0].Finished() {
			return allocs[0], nil
		}
		wait.After = index // The next read blocks until something changes.
	}
}
