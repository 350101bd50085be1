package runner

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

func (r *Runner) runTasks() {
	r.work()
	r.halt(mainDead) // unless something else came first
	r.windDown()
	r.runPoststop()
}

// work starts the tasks stage by stage, and returns when all but the sidecars
// have ended or the allocation is halted.
func (r *Runner) work() {
	for _, hook := range []structs.Hook{structs.HookPrestart, "", structs.HookPoststart} {
		if r.halted.Err() != nil {
			return
		}
		stage := r.tasksThat(func(t *task) bool { return t.lifecycle.Hook == hook })
		for _, t := range stage {
			t.launch()
		}
		for _, t := range stage {
			if t.isOneShot() {
				await(r.halted, t.over)
			} else {
				await(r.halted, t.started)
			}
		}
	}
	for _, t := range r.tasksThat((*task).isWork) {
		await(r.halted, t.over)
	}
}

// windDown stops the leader first and the sidecars last, as each may need the
// next to shut down well.
func (r *Runner) windDown() {
	reason := reasonOf(r.halted)
	if delay := r.group().ShutdownDelay; delay > 0 && reason.event == eventStopping {
		running := r.tasksThat((*task).isRunning)
		for _, t := range running {
			t.noteShutdownDelay(delay)
		}
		if len(running) > 0 {
			pause(r.agentGone, delay)
		}
	}
	stopAll(reason, r.tasksThat(func(t *task) bool { return t.isWork() && t.leader }))
	stopAll(reason, r.tasksThat((*task).isWork))
	stopAll(reason, r.tasksThat((*task).isSidecar))
}

func (r *Runner) runPoststop() {
	stage := r.tasksThat((*task).isPoststop)
	if r.agentGone.Err() == nil {
		for _, t := range stage {
			t.launch()
		}
	}
	for _, t := range stage {
		await(r.agentGone, t.over)
	}
	stopAll(agentShutdown, stage)
}

func stopAll(reason *stopReason, tasks []*task) {
	for _, t := range tasks {
		t.stop(reason)
	}
	for _, t := range tasks {
		<-t.over
	}
}

func (r *Runner) tasksThat(match func(*task) bool) []*task {
	return slices.DeleteFunc(slices.Clone(r.tasks), func(t *task) bool { return !match(t) })
}
