package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

const (
	// gatherTime lets the events of one moment share a write on the server.
	gatherTime        = 10 * time.Millisecond
	maxReportsPerCall = 128
)

// reporter tells the server of the allocations that have changed. It queues
// runners and not reports, so an outage builds up no backlog and each attempt
// carries the latest state.
type reporter struct {
	server   Server
	auth     structs.NodeAuth
	log      hclog.Logger
	wake     chan struct{}
	retryNow chan struct{}

	mu    sync.Mutex
	dirty map[*runner.Runner]struct{}
}

func newReporter(server Server, auth structs.NodeAuth, log hclog.Logger) *reporter {
	return &reporter{
		server: server, auth: auth, log: log,
		wake: make(chan struct{}, 1), retryNow: make(chan struct{}, 1), dirty: map[*runner.Runner]struct{}{},
	}
}

func (r *reporter) mark(changed *runner.Runner) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dirty[changed] = struct{}{}
	nudge(r.wake)
}

// hurry cuts short the wait that follows a failure.
func (r *reporter) hurry() { nudge(r.retryNow) }

func (r *reporter) forget(gone *runner.Runner) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.dirty, gone)
}

func (r *reporter) take() []*runner.Runner {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer clear(r.dirty)
	return slices.Collect(maps.Keys(r.dirty))
}

func (r *reporter) run(ctx context.Context) {
	var retry backoff.Backoff
	for {
		select {
		case <-r.wake:
		case <-ctx.Done():
		}
		if !backoff.Sleep(ctx, gatherTime) {
			return
		}
		if err := r.flush(ctx); err == nil {
			retry = backoff.Backoff{}
		} else if ctx.Err() == nil {
			r.log.Warn("cannot report on allocations; will retry", "error", err)
			select {
			case <-time.After(retry.Next()):
			case <-r.retryNow:
			case <-ctx.Done():
			}
		}
	}
}

// flushOnce is the last attempt, of an agent that is closing.
func (r *reporter) flushOnce() {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	if err := r.flush(ctx); err != nil {
		r.log.Warn("closing before the server has heard of every allocation's end", "error", err)
	}
}

// flush queues again whatever it could not send.
func (r *reporter) flush(ctx context.Context) error {
	var err error
	for batch := range slices.Chunk(r.take(), maxReportsPerCall) {
		if err == nil {
			err = r.send(ctx, batch)
		}
		if err != nil {
			for _, unsent := range batch {
				r.mark(unsent)
			}
		}
	}
	return err
}

// send reports on a batch. If the server refuses it as invalid, send halves it until
// the report at fault is alone, so that one cannot hold back the others.
func (r *reporter) send(ctx context.Context, batch []*runner.Runner) error {
	err := r.call(ctx, batch)
	switch {
	case !errors.Is(err, structs.ErrInvalid):
		return err
	case len(batch) == 1:
		r.log.Error("the server refused a report", "alloc", batch[0].Alloc().ID, "error", err)
		return nil
	}
	half := len(batch) / 2
	return errors.Join(r.send(ctx, batch[:half]), r.send(ctx, batch[half:]))
}

func (r *reporter) call(ctx context.Context, batch []*runner.Runner) error {
	var reports []structs.AllocReport
	for _, changed := range batch {
		if report, wanted := changed.Report(); wanted {
			reports = append(reports, report)
		}
	}
	if len(reports) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := r.server.ReportAllocations(ctx, r.auth, reports)
	return err
}
