package runner

import (
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/structs"
)

// This file takes a new allocation as far as the start of its first task. resume.go
// does the same for one that an earlier agent left.

// Queue is what stands between a new allocation and its start.
type Queue struct {
	After    []*Runner // those that may still have its room or ports
	Previous []*Runner // the one that it replaces, the one that that replaced, and so on while they are on this node
}

// Start runs an allocation of which the node has no record.
func Start(cfg Config, alloc *structs.Allocation, dir allocdir.Dir, queue Queue) (*Runner, error) {
	r, err := newRunner(cfg, alloc, dir)
	if err != nil {
		return nil, err
	}
	r.confirmed.set()
	r.cleared.set()
	if !alloc.Live() {
		r.dismiss(serverStop(alloc))
	}
	switch {
	case alloc.Finished():
		r.disk.closed = true
		r.begin(r.clearRuns)
	case KnownToHaveStarted(alloc):
		r.begin(r.abandon)
	default:
		r.begin(func() { r.runNew(queue) })
	}
	return r, nil
}

// runNew leads an allocation that has never run here.
func (r *Runner) runNew(queue Queue) {
	r.awaitRoom(queue.After)
	r.keepGoodVersion(queue.Previous)
	r.beginTrial()
	switch reason := reasonOf(r.halted); {
	case reason == agentShutdown:
		// Nothing has run, so the next agent can run it.
	case reason == nil && r.prepare(queue.Previous):
		r.run()
	default:
		r.finish()
	}
}

func (r *Runner) awaitRoom(after []*Runner) {
	for _, t := range r.tasks {
		t.note(eventReceived, "Task received by client")
		if len(after) > 0 {
			t.note(eventWaiting, "Waiting for stopping allocations on this node to exit, as it may have their room or ports")
		}
	}
	for _, other := range after {
		await(r.halted, other.done)
	}
}
