package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/drover-sched/drover/agent/internal/tasklog"
	"github.com/drover-sched/drover/structs"
)

// Stream is one of a task's two outputs.
type Stream string

// The streams.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// LogRequest asks for a task's output.
type LogRequest struct {
	AllocID string // in full
	Task    string
	Stream  Stream // empty means Stdout
	// Follow waits for more output, across restarts, until the task is dead for good.
	Follow bool
	// Offset skips that many of the bytes that are kept or, with FromEnd, all but
	// that many.
	Offset  int64
	FromEnd bool
}

// Logs reads a task's output, which is empty until the task starts. Ending ctx
// or closing the reader interrupts a read. The error is [structs.ErrNotFound]
// if this node has no such allocation or task, or keeps no logs for it, and
// [structs.ErrInvalid] for a faulty request.
func (a *Agent) Logs(ctx context.Context, request LogRequest) (io.ReadCloser, error) {
	stream := cmp.Or(request.Stream, Stdout)
	switch {
	case stream != Stdout && stream != Stderr:
		return nil, structs.ErrInvalid.Withf("log type must be %q or %q, not %q", Stdout, Stderr, stream)
	case request.Offset < 0:
		return nil, structs.ErrInvalid.Withf("log offset %d is negative", request.Offset)
	case request.Task == "":
		return nil, structs.ErrInvalid.Withf("a task's name is required")
	}
	r := a.allocs.find(request.AllocID)
	if r == nil {
		return nil, structs.ErrNotFound.Withf("allocation %q is not on this node", request.AllocID)
	}
	alloc := r.Alloc()
	switch task := alloc.Job.Group(alloc.Group).Task(request.Task); {
	case task == nil:
		return nil, structs.ErrNotFound.Withf("allocation %s has no task %q", alloc.ID, request.Task)
	case task.Logs.Disabled:
		return nil, structs.ErrNotFound.Withf("task %q has its logs disabled", request.Task)
	}
	options := tasklog.ReadOptions{Offset: request.Offset, FromEnd: request.FromEnd}
	if request.Follow {
		options.FollowUntil = r.TaskOver(request.Task)
	}
	reader, err := tasklog.Log{Dir: r.Dir(), Task: request.Task, Stream: string(stream)}.NewReader(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("reading the logs of task %q: %w", request.Task, err)
	}
	return reader, nil
}
