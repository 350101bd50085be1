package diagnose

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// logPatience is all the time that nodes have to send their logs. A report is most wanted when one hangs.
const logPatience = 5 * time.Second

func (r *reporter) addLogs(ctx context.Context, nodes *remote.Nodes, size int) {
	ctx, cancel := context.WithTimeout(ctx, logPatience)
	defer cancel()
	failures := make([]error, len(r.Allocations))
	var reads sync.WaitGroup
	for i := range r.Allocations {
		reads.Go(func() { failures[i] = readLogs(ctx, nodes, &r.Allocations[i], int64(size)) })
	}
	reads.Wait()
	for i, alloc := range r.Allocations {
		if failures[i] != nil {
			r.gapf("logs of %s (%s) on node %s: %v", alloc.Name, words.ShortID(alloc.ID), alloc.Node, failures[i])
		}
	}
}

// readLogs returns the first failure, and goes on to the other tasks.
func readLogs(ctx context.Context, nodes *remote.Nodes, a *diagnosis.Allocation, size int64) (failure error) {
	tail := func(task string, stream structs.LogStream) string {
		var text []byte
		log, err := nodes.Logs(ctx, a.ID, structs.LogRequest{Task: task, Stream: stream, Offset: size, FromEnd: true})
		if err == nil {
			defer log.Close()
			text, err = io.ReadAll(io.LimitReader(log, size))
		}
		if failure == nil {
			failure = err
		}
		return string(text)
	}
	for i, task := range a.Tasks {
		a.Tasks[i].Stdout, a.Tasks[i].Stderr = tail(task.Name, structs.Stdout), tail(task.Name, structs.Stderr)
	}
	return failure
}
