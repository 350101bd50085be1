package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/drover-sched/drover/agent/internal/tasklog"
	"github.com/drover-sched/drover/structs"
)

func (a *Agent) readLogs(ctx context.Context, allocID string, request structs.LogRequest) (io.ReadCloser, error) {
	stream := cmp.Or(request.Stream, structs.Stdout)
	switch {
	case stream != structs.Stdout && stream != structs.Stderr:
		return nil, structs.ErrInvalid.Withf("log type must be %q or %q, not %.80q", structs.Stdout, structs.Stderr, stream)
	case request.Offset < 0:
		return nil, structs.ErrInvalid.Withf("log offset %d is negative", request.Offset)
	case request.Task == "":
		return nil, structs.ErrInvalid.Withf("a task's name is required")
	}
	r, err := a.runnerWithFolder(allocID)
	if err != nil {
		return nil, err
	}
	switch task := r.TaskSpec(request.Task); {
	case task == nil:
		return nil, structs.ErrNotFound.Withf("allocation %s has no task %.80q", allocID, request.Task)
	case task.Logs.Disabled:
		return nil, structs.ErrNotFound.Withf("task %q has its logs disabled", request.Task)
	}
	options := tasklog.ReadOptions{Offset: request.Offset, FromEnd: request.FromEnd}
	if request.Follow {
		options.FollowUntil = r.TaskOver(request.Task)
	}
	reader, err := tasklog.Log{Dir: r.Dir(), Task: request.Task, Stream: stream}.NewReader(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("reading the logs of task %q: %w", request.Task, err)
	}
	return reader, nil
}
