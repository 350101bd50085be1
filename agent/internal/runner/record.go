package runner

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/structs"
)

const recordFormat = 1

// record is what the next agent learns of an allocation. That there is one
// means that its tasks may have started. The allocation itself, which is large
// and seldom changes, is kept in a file beside it.
type record struct {
	Format  int
	Tasks   map[string]progress
	Network *driver.Network      `json:",omitempty"`
	Halt    *stopReason          `json:",omitempty"` // why the tasks must end, once they must
	StopAt  time.Time            `json:",omitzero"`  // the end of the group's shutdown delay, once that has begun
	Outcome structs.ClientStatus `json:",omitempty"` // empty until it has ended
	Trial   trial                `json:",omitzero"`
}

// progress is how far a task has come.
type progress struct {
	structs.TaskState
	Fetched  bool     // its artifacts are in place
	Rendered bool     // and its templates
	Placed   []string `json:",omitempty"` // where its artifacts are, in the allocation's folder
	Source   string   `json:",omitempty"` // of its latest run; see [driver.Keeper]
	Unheeded []string `json:",omitempty"` // files rendered again, whose change_mode is still owed
	Token    string   `json:",omitempty"` // its workload token

	Runs       int         // how many have been begun
	OthersRuns int         `json:",omitempty"` // how many of those were of a version that failed
	Open       bool        // the end of the latest is yet to be seen
	Noted      []string    `json:",omitempty"` // the driver's latest notes on that run
	Ending     *stopReason `json:",omitempty"` // why the open run is to end
	SignalAt   time.Time   `json:",omitzero"`  // while that is in its shutdown delay
	KillAt     time.Time   `json:",omitzero"`  // once it has had its kill signal
	NextStart  time.Time   `json:",omitzero"`  // while it waits to restart
	Budget     restartBudget
}

// disk is what has been written of the record. Its lock orders the writes.
type disk struct {
	sync.Mutex
	alloc   *structs.Allocation
	outcome structs.ClientStatus // that is to be written, or has been
	closed  bool                 // nothing more is
}

var errLeft = errors.New("the agent has left the allocation")

// save brings the record on disk up to date. Once that has an outcome, it stays as it is.
func (r *Runner) save() error { return r.saveWith("") }

func (r *Runner) saveOrWarn() {
	if err := r.save(); err != nil && !r.left() {
		r.log.Warn("cannot update the allocation's record", "error", err)
	}
}

func (r *Runner) saveWith(outcome structs.ClientStatus) error {
	r.disk.Lock()
	defer r.disk.Unlock()
	r.disk.outcome = cmp.Or(r.disk.outcome, outcome)
	alloc, now := r.snapshot(r.disk.outcome)
	switch {
	case r.left():
		return errLeft
	case r.disk.closed:
		return nil
	}
	if r.disk.alloc == nil || !samePlan(r.disk.alloc, alloc) {
		if err := saveAlloc(r.dir, *alloc); err != nil {
			return err
		}
		r.disk.alloc = alloc
	}
	err := atomicfile.Save(r.dir.ProgressFile(), now)
	r.disk.closed = err == nil && now.Outcome != ""
	return err
}

func (r *Runner) snapshot(outcome structs.ClientStatus) (*structs.Allocation, record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteProof()
	now := record{Format: recordFormat, Tasks: map[string]progress{}, Network: r.network, Halt: reasonOf(r.halted), StopAt: r.stopAt, Outcome: outcome, Trial: r.fallback.trial}
	for _, t := range r.tasks {
		now.Tasks[t.name] = t.state
	}
	return r.assigned(), now
}

func saveAlloc(dir allocdir.Dir, alloc structs.Allocation) error {
	alloc.Job = alloc.Job.Only(alloc.Group)
	if err := dir.MakeRecord(); err != nil {
		return err
	}
	return atomicfile.Save(dir.AllocFile(), &alloc)
}

// finish settles the outcome.
func (r *Runner) finish() {
	stopAll(reasonOf(r.halted), r.tasks) // those that never got to start
	r.closeNetwork()
	if r.handOver() {
		return
	}
	outcome := structs.ClientComplete
	if slices.ContainsFunc(r.tasks, func(t *task) bool { return t.progress().Failed }) {
		outcome = structs.ClientFailed
	}
	r.conclude(outcome)
}

// conclude records the outcome, in case the agent ends before the server hears of it.
func (r *Runner) conclude(outcome structs.ClientStatus) {
	switch err := r.saveWith(outcome); {
	case r.left():
		return
	case err != nil:
		r.log.Warn("cannot record the allocation's end", "error", err)
	default:
		r.clearRuns()
	}
	r.log.Info("allocation ended", "status", outcome)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.final = outcome
	r.condemnIfFailed()
	r.cfg.Changed(r)
}
