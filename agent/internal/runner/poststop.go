package runner

import (
	"context"
	"time"
)

// poststopAllowance is how long a failed version's poststop tasks may keep the good one waiting.
const poststopAllowance = 10 * time.Second

// runPoststop runs the poststop tasks to their end. They have no time limit, as their
// work may be long and must not be lost, unless the agent is shutting down or a good
// version is waiting to come back.
func (r *Runner) runPoststop() {
	stage := r.tasksThat((*task).isPoststop)
	if r.patient.Err() == nil {
		for _, t := range stage {
			t.launch()
		}
	}
	allowed, cancel := r.poststopContext()
	defer cancel()
	for _, t := range stage {
		await(allowed, t.life.over.done)
	}
	if r.patient.Err() == nil {
		stopAll(makingWay, stage)
	} else {
		stopAll(agentShutdown, stage)
	}
}

// poststopContext ends when there is no more time for poststop tasks.
func (r *Runner) poststopContext() (context.Context, context.CancelFunc) {
	if r.isGoingBack() {
		return context.WithTimeout(r.patient, poststopAllowance)
	}
	return context.WithCancel(r.patient)
}
