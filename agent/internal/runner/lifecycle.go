package runner

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// run leads the allocation to its end, from its start or from wherever an
// earlier agent left it.
func (r *Runner) run() {
	r.fallback.settled.set()
	if r.trial().Verdict == structs.FallbackProbing {
		r.saveOrWarn() // its deadline, as the tasks may be long in starting
	}
	r.startJudging()
	r.setServing(r.halted.Err() == nil)
	for r.startStages(); r.awaitWork(); r.startStages() {
		r.rewind()
	}
	r.halt(mainDead) // unless something else came first
	r.giveUpIfEnded()
	r.saveOrWarn()
	r.windDown()
	r.runPoststop()
	r.finish()
}

// startStages returns when all but the poststop tasks have started, or the
// allocation is halted.
func (r *Runner) startStages() {
	for _, hook := range []structs.Hook{structs.HookPrestart, "", structs.HookPoststart} {
		if r.halted.Err() != nil {
			return
		}
		stage := r.tasksThat(func(t *task) bool { return t.lifecycle.Hook == hook })
		for _, t := range stage {
			t.launch()
		}
		for _, t := range stage {
			switch {
			case hook == structs.HookPoststart:
			case t.isOneShot():
				await(r.halted, t.life.over.done)
			default:
				await(r.halted, t.life.started.done)
			}
		}
	}
}

// awaitWork returns when all but the sidecars have ended or the allocation is
// halted, or else reports that the tasks are to start again from the first.
func (r *Runner) awaitWork() (rewind bool) {
	for _, t := range r.tasksThat((*task).isWork) {
		select {
		case <-t.life.over.done:
		case <-r.halted.Done():
		case <-r.rewinds:
			return r.halted.Err() == nil
		}
	}
	return false
}

// rewind takes every task back to before its start, those that had finished too.
func (r *Runner) rewind() {
	r.stopInOrder(userRewind)
	if r.halted.Err() != nil {
		for _, t := range r.tasksThat(func(t *task) bool { return t.progress().Phase != structs.TaskDead }) {
			t.newLife() // to be ended by the halt
		}
		return
	}
	for _, t := range r.tasksThat(func(t *task) bool { return !t.isPoststop() }) {
		t.newLife()
		t.change(func(p *progress) {
			if p.Phase == structs.TaskDead {
				t.countRestart(0)
			}
		})
	}
	r.saveOrWarn()
}

// windDown takes the services out of the catalog first, so that traffic can
// move away during the shutdown delays.
func (r *Runner) windDown() {
	reason := reasonOf(r.halted)
	r.setServing(false)
	if r.stopAt.IsZero() && reason.Event == eventStopping && r.delaying.Err() == nil {
		r.beginShutdownDelay()
	}
	if wait := time.Until(r.stopAt); wait > 0 {
		backoff.Sleep(r.delaying, wait)
	}
	r.stopInOrder(reason)
}

func (r *Runner) beginShutdownDelay() {
	delay := r.group().ShutdownDelay
	running := r.tasksThat(func(t *task) bool { return t.isRunning() && !t.isPoststop() })
	if delay == 0 || len(running) == 0 {
		return
	}
	r.mu.Lock()
	r.stopAt = time.Now().Add(delay)
	r.mu.Unlock()
	for _, t := range running {
		t.noteShutdownDelay(delay)
	}
	r.saveOrWarn()
}

// stopInOrder stops the leader first and the sidecars last, as each may need
// the next to shut down well.
func (r *Runner) stopInOrder(reason *stopReason) {
	stopAll(reason, r.tasksThat(func(t *task) bool { return t.isWork() && t.leader }))
	stopAll(reason, r.tasksThat((*task).isWork))
	stopAll(reason, r.tasksThat((*task).isSidecar))
}

func stopAll(reason *stopReason, tasks []*task) {
	for _, t := range tasks {
		t.stop(reason)
	}
	for _, t := range tasks {
		<-t.life.over.done
	}
}

func (r *Runner) tasksThat(match func(*task) bool) []*task {
	return slices.DeleteFunc(slices.Clone(r.tasks), func(t *task) bool { return !match(t) })
}
