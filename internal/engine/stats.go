package engine

import (
	"time"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/internal/heartbeat"
	"github.com/drover-sched/drover/structs"
)

// Evaluations counts those that are open.
func (e *Engine) Evaluations() eval_broker.Stats { return e.broker.Stats() }

// Heartbeats counts those that have come, registrations among them, and those that have not.
func (e *Engine) Heartbeats() heartbeat.Stats { return e.heartbeats.Stats() }

// Due returns when the task's evaluation became ready. It reports false for one
// that was blocked, as that waited for room and not for its turn, and for a review.
func (t *Task) Due() (time.Time, bool) {
	if t.delivery == nil {
		return time.Time{}, false
	}
	eval := t.delivery.Evals[0]
	if eval.WaitUntil.After(eval.CreateTime) {
		return eval.WaitUntil, eval.Status == structs.EvalPending
	}
	return eval.CreateTime, eval.Status == structs.EvalPending
}
