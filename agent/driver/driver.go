// Package driver is the contract between the agent and the ways it has of
// running a task. A driver starts one run of a task, and finds it again after
// the agent has restarted. Restarts, timeouts and events are the agent's business.
//
// To write one, implement [Driver] and [Handle], and name it in the Drivers of the
// agent's Config; package agent has a whole example. A driver gains abilities by
// also implementing [Confiner], [UserChooser], [Sweeper], [Keeper] or [Networker],
// and a handle by implementing [Execer], [Meter] or [Addresser].
//
// # Compatibility
//
// No method will be added to any interface of this package. A new ability will come
// as a new optional interface, which the agent looks for with a type assertion. New
// information will come as a field of a struct, whose zero value means what its
// absence did, so write struct literals with their fields' names.
package driver

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/drover-sched/drover/structs"
)

// Driver runs tasks of one kind. Its methods may be called concurrently.
//
// The agent promises that:
//
//  1. It records each run on disk before Start, so a run that outlives the agent is
//     asked for with Attach and never started a second time.
//  2. A task has at most one run under way.
//  3. It records a run's exit before [Handle.Remove].
type Driver interface {
	// Status says whether this machine can run the driver's tasks, and if not,
	// why. It is asked when the agent starts, again at once if that context ran out,
	// and then every half minute.
	Status(ctx context.Context) structs.DriverStatus
	// Check finds the faults in a task's config without looking at the machine.
	// Each problem's Field is the key at fault. The config may not be interpolated yet.
	Check(config json.RawMessage) []structs.Problem
	// Start begins a run. The context bounds only the starting. After an error
	// nothing of the run is left, and the task fails unless the error is [Transient].
	Start(ctx context.Context, task Task) (Handle, error)
	// Attach finds a run that an earlier agent may have started, whether or not
	// it has ended since. The task is as it was given to Start, but has no Env
	// and no Config. If the run has not begun, and now never will, the error is
	// [ErrNotStarted]. The agent asks again after a [Transient] error, and takes
	// any other to mean that the run is gone, its outcome unknown.
	Attach(ctx context.Context, task Task) (Handle, error)
}

// Handle controls one run of a task. Its methods may be called concurrently.
type Handle interface {
	// Done is closed when all of the run's processes have ended, and its output is written.
	Done() <-chan struct{}
	// Exit says how it ended. It may be called once Done is closed.
	Exit() Exit
	// Signal sends a signal by name, such as "SIGHUP". An empty name stands
	// for the one with which this driver asks a task to end.
	Signal(name string) error
	// Kill ends the run at once.
	Kill() error
	// Detach lets go of the run and leaves it as it is, for [Driver.Attach].
	Detach()
	// Remove deletes what is left of a run that has ended. The agent has
	// recorded the outcome by then.
	Remove(ctx context.Context) error
}

// Exit is how a run ended. The zero value is success.
type Exit struct {
	Code        int  // 128 plus Signal, if a signal ended it
	Signal      int  // the number of the signal that ended it, or 0
	OutOfMemory bool // it was killed for passing its memory limit
	// Lost, unless empty, says why the outcome is not known. That is a failure.
	Lost string
}

// ErrNotStarted is the answer of [Driver.Attach] for a run that never began.
var ErrNotStarted = errors.New("the run was never started")

// Transient marks an error as one that may pass, such as a registry that is
// down. A start that fails with it is retried as the restart policy allows.
func Transient(err error) error { return transient{err} }

// IsTransient reports whether an error, or one that it wraps, is [Transient].
func IsTransient(err error) bool { return errors.As(err, new(transient)) }

type transient struct{ error }

func (t transient) Unwrap() error { return t.error }
