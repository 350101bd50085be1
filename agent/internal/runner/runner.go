// Package runner takes one allocation from its arrival on a node to its end.
//
// [Start] and [Resume] make a [Runner]. To follow an allocation through the package,
// read arrival.go, prepare.go and lifecycle.go, which lead the group; then task.go,
// start.go, ending.go and outcome.go, which see one task through its runs; and
// record.go for what is kept on disk.
package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/services"
	"github.com/drover-sched/drover/structs"
)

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
	rewinds  chan struct{} // asks for all tasks to start again, in their order
	done     chan struct{}
	resumed  bool

	present    context.Context // ends at Leave, and with it the contexts below
	leave      context.CancelCauseFunc
	halted     context.Context // ends, with a *stopReason, when the tasks must stop
	halt       context.CancelCauseFunc
	patient    context.Context // ends at Shutdown, when the agent has time only for kill timeouts
	hurry      context.CancelFunc
	delaying   context.Context // ends with patient, or when an operator waives the shutdown delays
	skipDelays context.CancelFunc
	confirmed  event // the server has listed the allocation to this agent
	cleared    event // tasks may start: the allocation is confirmed, or the server is out of reach
	displaced  event // it was evicted, lost or forgotten, so any job may have been given its room

	disk          disk
	networking    sync.Mutex // is held while the network is opened
	advertising   sync.Mutex // orders the changes to services, and guards serviceFaults
	serviceFaults map[string]string

	mu       sync.Mutex // also guards the state of each task
	alloc    *structs.Allocation
	network  *driver.Network
	serving  bool                    // the group's services are wanted
	listed   map[string]*structs.Job // the version whose services are registered, by task, or "" for the group
	seq      uint64                  // numbers the reports
	health   verdict
	fallback fallbackState
	stopAt   time.Time            // the end of the group's shutdown delay, once that has begun; only the runner's goroutine sets it
	final    structs.ClientStatus // empty until the end
}

func newRunner(cfg Config, alloc *structs.Allocation, dir allocdir.Dir) (*Runner, error) {
	if alloc.Job == nil || alloc.Job.Group(alloc.Group) == nil {
		return nil, errors.New("it came without its job's group")
	}
	r := &Runner{
		cfg: cfg, dir: dir, alloc: alloc, log: cfg.Logger.With("alloc", alloc.ID, "name", alloc.Name()),
		rewinds: make(chan struct{}, 1), done: make(chan struct{}), confirmed: newEvent(), cleared: newEvent(), displaced: newEvent(),
		serviceFaults: map[string]string{}, listed: map[string]*structs.Job{},
	}
	r.fallback.settled = newEvent()
	r.present, r.leave = context.WithCancelCause(context.Background())
	r.halted, r.halt = context.WithCancelCause(r.present)
	r.patient, r.hurry = context.WithCancel(r.present)
	r.delaying, r.skipDelays = context.WithCancel(r.patient)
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
