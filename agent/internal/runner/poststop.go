package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/drover-sched/drover/internal/backoff"
)

// Poststop tasks ordinarily have no time limit, as their work may be long and must
// not be lost. These are how long they may keep other work waiting.
const (
	fallbackAllowance  = 10 * time.Second // the good version of the same allocation
	displacedAllowance = 5 * time.Minute  // whichever job the server has given the room to
)

// runPoststop runs the poststop tasks until they end, or their time is up.
func (r *Runner) runPoststop() {
	stage := r.tasksThat((*task).isPoststop)
	if len(stage) == 0 {
		return
	}
	if r.patient.Err() == nil {
		for _, t := range stage {
			t.launch()
		}
	}
	allowed, end := context.WithCancelCause(r.patient)
	defer end(nil)
	go func() { end(r.awaitPoststopLimit(allowed)) }()
	for _, t := range stage {
		await(allowed, t.life.over.done)
	}
	stopAll(cmp.Or(reasonOf(allowed), agentShutdown), stage)
}

// awaitPoststopLimit returns when the poststop tasks have had their time, or ctx ends.
func (r *Runner) awaitPoststopLimit(ctx context.Context) *stopReason {
	if r.isGoingBack() {
		backoff.Sleep(ctx, fallbackAllowance)
		return makingWay
	}
	await(ctx, r.displaced.done)
	backoff.Sleep(ctx, cmp.Or(r.cfg.DisplacedAllowance, displacedAllowance))
	return roomNeeded
}
