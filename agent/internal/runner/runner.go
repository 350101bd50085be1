// Package runner takes one allocation from its arrival on a node to its end.
package runner

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/artifact"
	"github.com/drover-sched/drover/agent/internal/fallback"
	"github.com/drover-sched/drover/agent/internal/services"
	"github.com/drover-sched/drover/agent/internal/taskenv"
	"github.com/drover-sched/drover/structs"
)

// Config is what all of a node's runners share.
type Config struct {
	Host      func() taskenv.Host // the node as it is now
	Drivers   map[string]driver.Driver
	Lookup    func(context.Context, structs.Lookup, structs.Wait) (structs.Found, uint64, error)
	Token     func(context.Context, structs.TaskRef) (string, error)
	Volume    func(ctx context.Context, namespace, name string) (structs.HostVolume, error)
	Artifacts artifact.Limits
	Ephemeral bool // no later agent will look for the tasks
	Logger    hclog.Logger
	// Changed is told when a runner has something new to report. It must
	// neither block nor call the runner.
	Changed func(*Runner)

	// Readiness judges the versions of groups with a fallback block. Nil means by their checks.
	Readiness  func(context.Context, Revision) fallback.Readiness
	ProbeEvery time.Duration // 0 means a second
	// Replace puts what successor returns, unless that is nil, in the place of a
	// runner, with no Update, Stop or Fence of either meanwhile. It returns false,
	// and does not call successor, if the runner is about to get a Leave or a Shutdown.
	Replace func(old *Runner, successor func() *Runner) bool
}

// Runner runs one allocation.
//
//  1. Each run of a task is recorded on disk before it starts, and its end
//     before the driver forgets it. So a later agent can [Resume] from any
//     moment, and runs nothing twice.
//  2. It reports a final status only once every task is dead, as the server
//     then gives the allocation's room and ports to others.
//  3. Work that the agent cuts short of its own accord has failed.
//  4. After [Runner.Leave] it changes nothing, just as if the agent had been killed.
//  5. It runs one set of tasks. To fall back it leaves the allocation to another Runner.
//
// One goroutine leads the allocation through its stages, and each task has one
// of its own. The methods may be called from any.
type Runner struct {
	cfg      Config
	dir      allocdir.Dir
	log      hclog.Logger
	tasks    []*task
	services *services.Set
	rewinds  chan struct{}
	done     chan struct{}
	resumed  bool

	present   context.Context // ends at Leave; the two below end with it
	leave     context.CancelCauseFunc
	halted    context.Context // ends, with a *stopReason, when the tasks must
	halt      context.CancelCauseFunc
	patient   context.Context // ends when the agent is going, and has no time for delays
	hurry     context.CancelFunc
	confirmed event // the server has listed the allocation to this agent
	cleared   event // that, or it was found to be out of reach

	disk          disk
	networking    sync.Mutex // is held while the network is opened
	advertising   sync.Mutex // orders the changes to services, and guards serviceFaults
	serviceFaults map[string]string

	mu       sync.Mutex // also guards the state of each task
	alloc    *structs.Allocation
	network  *driver.Network
	serving  bool                    // the group's services are wanted
	listed   map[string]*structs.Job // the version whose services are registered, by task, or "" for the group
	seq      uint64
	health   verdict
	fallback fallbackState
	stopAt   time.Time            // see [record]; only the runner's goroutine sets it
	final    structs.ClientStatus // empty until the end
}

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

func newRunner(cfg Config, alloc *structs.Allocation, dir allocdir.Dir) (*Runner, error) {
	if alloc.Job == nil || alloc.Job.Group(alloc.Group) == nil {
		return nil, errors.New("it came without its job's group")
	}
	r := &Runner{
		cfg: cfg, dir: dir, alloc: alloc, log: cfg.Logger.With("alloc", alloc.ID, "name", alloc.Name()),
		rewinds: make(chan struct{}, 1), done: make(chan struct{}), confirmed: newEvent(), cleared: newEvent(),
		serviceFaults: map[string]string{}, listed: map[string]*structs.Job{},
	}
	r.fallback.settled = newEvent()
	r.present, r.leave = context.WithCancelCause(context.Background())
	r.halted, r.halt = context.WithCancelCause(r.present)
	r.patient, r.hurry = context.WithCancel(r.present)
	for _, spec := range alloc.Job.Group(alloc.Group).Tasks {
		r.tasks = append(r.tasks, newTask(r, spec))
	}
	r.services = r.newServices()
	return r, nil
}

// begin starts the runner's goroutine, whose end wakes all who wait on it or its tasks.
func (r *Runner) begin(lead func()) {
	go func() {
		defer close(r.done)
		lead()
		r.fallback.settled.set()
		r.releaseSources()
		r.services.Close()
		for _, t := range r.tasks {
			t.silent.set()
		}
	}()
}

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

// Update gives the runner the server's latest record of its allocation.
func (r *Runner) Update(alloc *structs.Allocation) {
	if !alloc.Live() {
		r.dismiss(serverStop(alloc))
	}
	if r.adopt(alloc) {
		go func() {
			r.advertise()
			r.saveOrWarn()
		}()
	} else if r.Ended() {
		_ = r.save() // A full disk may have refused the outcome, which conclude has logged.
	}
	r.cleared.set()
}

// adopt reports whether the allocation was updated in place.
func (r *Runner) adopt(alloc *structs.Allocation) (updated bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteProof()
	previous, latest := r.alloc, r.asRun(alloc)
	if !r.canRun(latest.Job) {
		latest.Job = previous.Job
	}
	r.alloc = &latest
	if latest.Job.Version != previous.Job.Version || latest.DeploymentID != previous.DeploymentID {
		r.reviseTrial(previous.Job.Group(previous.Group))
		r.judgeUpdated(previous)
	}
	if !r.confirmed.isSet() {
		r.services.Recall(alloc.Endpoints)
	}
	if restored := latest.ReportSeq < previous.ReportSeq; restored || !r.confirmed.isSet() || r.serverIsBehind() {
		r.confirmed.set()
		r.cfg.Changed(r)
	}
	return r.final == "" && !samePlan(previous, &latest)
}

// samePlan reports whether two records of an allocation have it run the same way.
func samePlan(a, b *structs.Allocation) bool {
	return a.Job.Version == b.Job.Version && a.DeploymentID == b.DeploymentID && a.Canary == b.Canary
}

// canRun reports whether a version of the job still describes all of the tasks.
func (r *Runner) canRun(job *structs.Job) bool {
	if job == nil {
		return false
	}
	group := job.Group(r.alloc.Group)
	return group != nil && !slices.ContainsFunc(r.tasks, func(t *task) bool { return group.Task(t.name) == nil })
}

// GoOnAlone tells a resumed runner that the server is out of reach, so that it
// waits no longer to hear whether the allocation is still wanted.
func (r *Runner) GoOnAlone() { r.cleared.set() }

// Stop ends the allocation in good order, without waiting.
func (r *Runner) Stop() {
	r.dismiss(unwanted)
	r.cleared.set()
}

// Fence stops the allocation, as failed, if the node has been out of touch for
// its stop_on_client_after. Otherwise it returns when that will be, or the zero
// time if never.
func (r *Runner) Fence(silentSince time.Time) (due time.Time) {
	r.mu.Lock()
	limit := r.assigned().DisconnectPolicy().StopOnClientAfter // as the server counts on it
	r.mu.Unlock()
	if limit == 0 || r.halted.Err() != nil || r.Ended() {
		return time.Time{}
	}
	if due = silentSince.Add(limit); time.Now().Before(due) {
		return due
	}
	r.log.Warn("stopping the allocation, as the server is out of reach", "stop_on_client_after", limit)
	r.dismiss(serverUnreachable(limit))
	return time.Time{}
}

// Shutdown is Stop for an agent that is going away: it skips shutdown delays
// and poststop tasks, so that only kill timeouts keep it waiting.
func (r *Runner) Shutdown() {
	r.dismiss(agentShutdown)
	r.hurry()
}

// Leave lets go of the allocation without waiting, and leaves its tasks to the next agent.
func (r *Runner) Leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.leave(agentLeft)
}

func (r *Runner) left() bool { return r.present.Err() != nil }

// Done is closed when nothing of the allocation runs, or will, or else after Leave.
func (r *Runner) Done() <-chan struct{} { return r.done }

// Ended reports whether Done is closed.
func (r *Runner) Ended() bool { return isClosed(r.done) }

// Stopping reports whether the allocation is on its way out, but not yet done.
func (r *Runner) Stopping() bool { return r.halted.Err() != nil && !r.Ended() }

// TaskOver returns a channel that is closed when a task will write no more
// output, or nil if there is no such task.
func (r *Runner) TaskOver(name string) <-chan struct{} {
	t, err := r.task(name)
	if err != nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return t.silent.done
}

// Alloc returns the latest record of the allocation, which must not be changed.
// After a fallback it has the job and the claims of the version that runs.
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
