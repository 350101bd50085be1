// Package driver is the contract between the agent and the ways it has of
// running a task. A driver starts and ends one run of a task; restarts,
// timeouts, events and logs are the agent's business.
package driver

import (
	"context"
	"encoding/json"
	"io"

	"github.com/drover-sched/drover/structs"
)

// Driver runs tasks of one kind. Its methods may be called concurrently.
type Driver interface {
	// Status says whether this machine can run the driver's tasks.
	Status() structs.DriverStatus
	// Check finds the faults in a task's config without looking at the machine.
	// Each problem's Field is the key at fault.
	Check(config json.RawMessage) []structs.Problem
	// Start begins one run of a task. The context bounds only the starting.
	Start(ctx context.Context, task Task) (Handle, error)
}

// Task is what a driver needs for one run. All of its text is interpolated.
type Task struct {
	Config     json.RawMessage
	Env        map[string]string
	User       string // empty means the driver's default
	KillSignal string // what Handle.Interrupt sends; empty means the driver's default

	Dir      string   // the task's folder
	LocalDir string   // the part of it where the task's own files go
	OwnDirs  []string // the folders that User must be able to write to

	Stdout, Stderr io.Writer
}

// Handle controls one run of a task.
type Handle interface {
	// Done is closed when the run has ended and all its output is written.
	Done() <-chan struct{}
	// Exit says how it ended. It may be called once Done is closed.
	Exit() Exit
	// Interrupt asks the task to end.
	Interrupt() error
	// Kill ends it at once.
	Kill() error
}

// Exit is how a run ended.
type Exit struct {
	Code   int // 128 plus Signal, if a signal ended it
	Signal int
}
