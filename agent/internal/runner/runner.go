// Package runner takes one allocation from its arrival on a node to its end.
package runner

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/driver"
	"github.com/drover-sched/drover/agent/internal/taskenv"
	"github.com/drover-sched/drover/structs"
)

// Config is what all of a node's runners share.
type Config struct {
	Host    taskenv.Host
	Drivers map[string]driver.Driver
	Logger  hclog.Logger
	// Changed is told when a runner has something new to report. It must
	// neither block nor call the runner.
	Changed func(*Runner)
}

// Runner runs one allocation.
//
//  1. It starts no task until the start is recorded on disk, so no allocation
//     runs twice.
//  2. It reports a final status only once every task is dead, as the server
//     then gives the allocation's room and ports to others.
//  3. Work that the agent cuts short of its own accord has failed.
//
// One goroutine leads the allocation through its stages, and each task has one
// of its own. The methods may be called from any.
type Runner struct {
	cfg   Config
	dir   allocdir.Dir
	log   hclog.Logger
	tasks []*task
	done  chan struct{}

	halted      context.Context // ends, with a *stopReason, when the tasks must
	halt        context.CancelCauseFunc
	agentGone   context.Context // ends when the agent shuts down
	onAgentGone context.CancelFunc

	mu     sync.Mutex // also guards the state of each task
	alloc  *structs.Allocation
	seq    uint64
	health verdict
	final  structs.ClientStatus // empty until the end
}

// Start runs the allocation, once those in after are done.
func Start(cfg Config, alloc *structs.Allocation, dir allocdir.Dir, after []*Runner) (*Runner, error) {
	if alloc.Job == nil || alloc.Job.Group(alloc.Group) == nil {
		return nil, errors.New("it came without its job's group")
	}
	r := &Runner{cfg: cfg, dir: dir, alloc: alloc, done: make(chan struct{})}
	r.log = cfg.Logger.With("alloc", alloc.ID, "name", alloc.Name())
	r.halted, r.halt = context.WithCancelCause(context.Background())
	r.agentGone, r.onAgentGone = context.WithCancel(context.Background())
	for _, spec := range alloc.Job.Group(alloc.Group).Tasks {
		r.tasks = append(r.tasks, newTask(r, spec))
	}
	if !alloc.Live() {
		r.halt(serverStop(alloc))
	}
	if r.recall() {
		r.release()
		return r, nil
	}
	go func() {
		defer r.release()
		r.run(after)
	}()
	return r, nil
}

func (r *Runner) run(after []*Runner) {
	r.awaitRoom(after)
	switch reason := reasonOf(r.halted); {
	case reason == agentShutdown:
		return // nothing has run, so the next agent can run it
	case reason == nil && r.prepare():
		r.startJudging()
		r.runTasks()
	}
	r.finish()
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

// release wakes all who wait on the runner or its tasks.
func (r *Runner) release() {
	for _, t := range r.tasks {
		t.markOver()
	}
	close(r.done)
}

// Update gives the runner the server's latest record of its allocation.
func (r *Runner) Update(alloc *structs.Allocation) {
	if !alloc.Live() {
		r.halt(serverStop(alloc))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	previous, latest := r.alloc, *alloc
	if !r.canRun(latest.Job) {
		latest.Job = previous.Job
	}
	r.alloc = &latest
	if latest.Job.Version != previous.Job.Version || latest.DeploymentID != previous.DeploymentID {
		r.judgeUpdated(previous)
	}
	if r.serverIsBehind() {
		r.cfg.Changed(r)
	}
}

// canRun reports whether a version of the job still describes all of the tasks.
func (r *Runner) canRun(job *structs.Job) bool {
	if job == nil {
		return false
	}
	group := job.Group(r.alloc.Group)
	return group != nil && !slices.ContainsFunc(r.tasks, func(t *task) bool { return group.Task(t.name) == nil })
}

// Stop ends the allocation in good order, without waiting.
func (r *Runner) Stop() { r.halt(unwanted) }

// Fence stops the allocation, as failed, if the node has been out of touch for
// its stop_on_client_after. Otherwise it returns when that will be, or the zero
// time if never.
func (r *Runner) Fence(silentSince time.Time) (due time.Time) {
	limit := r.Alloc().DisconnectPolicy().StopOnClientAfter
	if limit == 0 || r.halted.Err() != nil || isClosed(r.done) {
		return time.Time{}
	}
	if due = silentSince.Add(limit); time.Now().Before(due) {
		return due
	}
	r.log.Warn("stopping the allocation, as the server is out of reach", "stop_on_client_after", limit)
	r.halt(serverUnreachable(limit))
	return time.Time{}
}

// Shutdown is Stop for an agent that is going away: it skips shutdown delays
// and poststop tasks, so that only kill timeouts keep it waiting.
func (r *Runner) Shutdown() {
	r.halt(agentShutdown)
	r.onAgentGone()
}

// Done is closed when nothing of the allocation runs, or will.
func (r *Runner) Done() <-chan struct{} { return r.done }

// Stopping reports whether the allocation is on its way out, but not yet done.
func (r *Runner) Stopping() bool { return r.halted.Err() != nil && !isClosed(r.done) }

// TaskOver returns a channel that is closed when a task will write no more
// output, or nil if there is no such task.
func (r *Runner) TaskOver(name string) <-chan struct{} {
	for _, t := range r.tasks {
		if t.name == name {
			return t.over
		}
	}
	return nil
}

// Alloc returns the latest record of the allocation, which must not be changed.
func (r *Runner) Alloc() *structs.Allocation {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.alloc
}

// Dir returns the allocation's place on disk.
func (r *Runner) Dir() allocdir.Dir { return r.dir }

func (r *Runner) group() *structs.Group {
	alloc := r.Alloc()
	return alloc.Job.Group(alloc.Group)
}
