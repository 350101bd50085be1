package runner

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/drover-sched/drover/agent/internal/atomicfile"
	"github.com/drover-sched/drover/structs"
)

const recordFormat = 1

// record is what the next agent learns of an allocation. That there is one
// means that its tasks may have started.
type record struct {
	Format  int
	Outcome structs.ClientStatus         `json:",omitempty"` // empty until it has ended
	Tasks   map[string]structs.TaskState `json:",omitempty"`
}

func (r *Runner) recordStart() error {
	if err := atomicfile.Save(r.dir.Record, record{Format: recordFormat}); err != nil {
		return fmt.Errorf("recording the allocation's start: %w", err)
	}
	return nil
}

// finish settles the outcome, and records it in case the agent ends before the
// server hears of it.
func (r *Runner) finish() {
	stopAll(reasonOf(r.halted), r.tasks) // those that never got to start
	r.mu.Lock()
	ended := record{Format: recordFormat, Outcome: structs.ClientComplete, Tasks: r.taskStates()}
	r.mu.Unlock()
	for _, state := range ended.Tasks {
		if state.Failed {
			ended.Outcome = structs.ClientFailed
		}
	}
	if err := atomicfile.Save(r.dir.Record, ended); err != nil {
		r.log.Warn("cannot record the allocation's end", "error", err)
	}
	r.log.Info("allocation ended", "status", ended.Outcome)
	r.conclude(ended)
}

func (r *Runner) conclude(ended record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.tasks {
		t.state = ended.Tasks[t.name]
	}
	r.final = ended.Outcome
	r.condemnIfFailed()
	r.cfg.Changed(r)
}

// recall settles an allocation that an earlier agent dealt with, and reports
// whether this is one.
func (r *Runner) recall() bool {
	alloc := r.Alloc()
	if alloc.Finished() {
		return true
	}
	var past record
	err := atomicfile.Load(r.dir.Record, &past)
	switch {
	case errors.Is(err, os.ErrNotExist) && !knownToHaveStarted(alloc):
		return false
	case err != nil || past.Format != recordFormat || past.Outcome == "":
		past = r.abandon(alloc.Tasks)
	}
	r.conclude(past)
	return true
}

func knownToHaveStarted(alloc *structs.Allocation) bool {
	for _, state := range alloc.Tasks {
		if !state.StartedAt.IsZero() {
			return true
		}
	}
	return alloc.Client == structs.ClientRunning || !alloc.StartTime.IsZero()
}

// abandon fails the tasks that an earlier agent did not see to their end.
func (r *Runner) abandon(reported map[string]structs.TaskState) record {
	r.log.Warn("allocation was interrupted by a restart of the agent")
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.tasks {
		if t.state = reported[t.name]; t.state.Phase != structs.TaskDead {
			t.state.Phase, t.state.Failed, t.state.FinishedAt = structs.TaskDead, true, time.Now()
			t.addEvent(structs.TaskEvent{
				Type:    eventAgentRestarted,
				Message: "The node's agent ended after it had started this allocation, and cannot resume its tasks",
			})
		}
	}
	return record{Outcome: structs.ClientFailed, Tasks: r.taskStates()}
}
