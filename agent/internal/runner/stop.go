package runner

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

// This file is the ways in which the agent ends a runner. None of them waits: see [Runner.Done].

// Stop ends, in good order, an allocation that the server no longer lists.
func (r *Runner) Stop() {
	r.displaced.set()
	r.dismiss(unwanted)
	r.cleared.set()
}

// obeyStop is for an allocation that the server lists as no longer live.
func (r *Runner) obeyStop(alloc *structs.Allocation) {
	if alloc.Noted().NoShutdownDelay {
		r.skipDelays()
	}
	if alloc.Desired == structs.DesiredEvict || alloc.Finished() {
		r.displaced.set()
	}
	r.dismiss(serverStop(alloc))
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

// dismiss halts the allocation for good: no other version takes its place.
func (r *Runner) dismiss(reason *stopReason) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fallback.Dismissed = true
	r.halt(reason)
}
