package engine

import (
	"time"

	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/internal/retention"
	"github.com/drover-sched/drover/structs"
)

// revisitDelay keeps work that exits at once from being replaced in a tight loop.
const revisitDelay = 30 * time.Second

// revisitTime returns when an allocation calls for an evaluation that nothing
// else would cause, or the zero time.
func (e *Engine) revisitTime(alloc *structs.Allocation) (time.Time, structs.Trigger) {
	if alloc.ExitedUnasked() && retention.Needs(e.state.Job(alloc.Job.Key()), e.state.Node(alloc.NodeID), alloc) {
		return alloc.FinishTime.Add(revisitDelay), structs.TriggerAllocFailure
	}
	return disruption.RunsUntil(alloc), structs.TriggerRunTimeout
}

func (e *Engine) noteRevisit(alloc *structs.Allocation) {
	if due, _ := e.revisitTime(alloc); !due.IsZero() {
		e.revisits.SetIfSooner(alloc.Job.Key(), due)
	}
}

func (e *Engine) revisit(key structs.JobKey) {
	for _, alloc := range e.state.JobAllocations(key) {
		if due, trigger := e.revisitTime(alloc); due.After(e.now) {
			e.revisits.SetIfSooner(key, due)
		} else if !due.IsZero() {
			e.write(e.evalsFor([]*structs.Job{alloc.Job}, trigger, alloc.NodeID))
		}
	}
}
