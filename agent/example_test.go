package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// A server and a node in this process, with a driver of the program's own. The
// agent sees to the rest: folders, variables, logs, restarts and reports.
func Example_ownDriver() {
	s, err := server.New(server.Config{})
	check(err)
	defer s.Close()
	node, err := agent.Start(agent.Config{Server: s, CPU: 1000, Drivers: map[string]driver.Driver{"greet": greeter{}}})
	check(err)
	defer node.Close()

	ctx := context.Background()
	task := &structs.Task{Name: "hello", Driver: "greet", Config: json.RawMessage(`{"whom": "${NOMAD_GROUP_NAME}"}`)}
	group := &structs.Group{Name: "guests", Count: 1, Tasks: []*structs.Task{task}}
	job := &structs.Job{ID: "welcome", Type: structs.JobTypeBatch, Groups: []*structs.Group{group}}
	_, err = s.SubmitJob(ctx, job, structs.SubmitOptions{})
	check(err)

	var allocs []*structs.Allocation
	for seen := uint64(0); len(allocs) == 0 || !allocs[0].Finished(); {
		allocs, seen, err = s.JobAllocations(ctx, job.Key(), structs.Wait{After: seen})
		check(err)
	}
	logs, err := remote.New(node).Logs(ctx, allocs[0].ID, structs.LogRequest{Task: "hello"})
	check(err)
	defer logs.Close()
	_, err = io.Copy(os.Stdout, logs)
	check(err)
	fmt.Println(allocs[0].Client)
	// Output:
	// Hello, guests!
	// complete
}

// greeter is a driver whose tasks are goroutines.
type greeter struct{}

type greeterConfig struct{ Whom string }

func (greeter) Status(context.Context) structs.DriverStatus {
	return structs.DriverStatus{Detected: true, Healthy: true}
}

func (greeter) Check(config json.RawMessage) []structs.Problem {
	var c greeterConfig
	if json.Unmarshal(config, &c) != nil || c.Whom == "" {
		return []structs.Problem{{Field: []string{"whom"}, Message: "must be a name"}}
	}
	return nil
}

func (greeter) Start(_ context.Context, task driver.Task) (driver.Handle, error) {
	var c greeterConfig
	if err := json.Unmarshal(task.Config, &c); err != nil {
		return nil, err
	}
	stdout, err := task.Logs.Open(structs.Stdout, func(err error) { task.Note(err.Error()) })
	if err != nil {
		return nil, err
	}
	run := make(greeting)
	go func() {
		defer close(run)
		defer stdout.Close()
		fmt.Fprintf(stdout, "Hello, %s!\n", c.Whom)
	}()
	return run, nil
}

// Attach is asked after a restart of the program.
func (greeter) Attach(context.Context, driver.Task) (driver.Handle, error) {
	return nil, errors.New("a greeting ends with the process that began it")
}

// greeting is one run, too short to be worth interrupting.
type greeting chan struct{}

func (g greeting) Done() <-chan struct{}      { return g }
func (greeting) Exit() driver.Exit            { return driver.Exit{} }
func (greeting) Signal(string) error          { return nil }
func (greeting) Kill() error                  { return nil }
func (greeting) Detach()                      {}
func (greeting) Remove(context.Context) error { return nil }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
