package runner

import (
	"fmt"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

// This file decides what follows the end of a run. Each decision is one change,
// so that no record has a run closed and its task neither dead nor due to start.

// settle takes a run's exit, and the reason if it was made to end.
func (t *task) settle(exit driver.Exit, ending *stopReason) {
	succeeded, policy, stop := t.succeeded(exit), t.restartPolicy(), reasonOf(t.life.stopped)
	if stop != nil && ending != nil && ending.Kind != stopFailed {
		ending = stop // A stop overtakes a restart.
	}
	t.change(func(p *progress) {
		p.Open, p.Ending, p.SignalAt, p.KillAt = false, nil, time.Time{}, time.Time{}
		t.addEvent(exitEvent(exit))
		switch {
		case ending == nil && succeeded:
			t.die(withoutFault)
		case ending == nil && stop != nil:
			t.addEvent(structs.TaskEvent{Type: stop.Event, Message: stop.Message})
			t.followStop(stop)
		case ending == nil || ending.Kind == stopSick:
			t.retry(policy)
		default:
			t.addEvent(structs.TaskEvent{Type: eventKilled, Message: "Task successfully killed"})
			t.followStop(ending)
		}
	})
}

// followStop settles a task that was stopped before its work was done. r.mu is held.
func (t *task) followStop(reason *stopReason) {
	switch reason.Kind {
	case stopRestart, stopRewind:
		t.countRestart(0)
	case stopForced:
		t.die(!t.isSidecar())
	default:
		t.die(reason.Kind == stopFailed)
	}
}

// retry restarts a task that has failed, if its policy allows. r.mu is held.
func (t *task) retry(policy structs.RestartPolicy) {
	if delay, allowed := t.state.Budget.spend(policy, time.Now()); allowed {
		t.countRestart(delay)
		return
	}
	message := fmt.Sprintf("Exceeded allowed attempts %d in interval %s and mode is %q", policy.Attempts, policy.Interval, structs.RestartModeFail)
	if t.isPoststop() {
		message = fmt.Sprintf("Exceeded allowed attempts %d, which a poststop task has only once", policy.Attempts)
	}
	t.addEvent(structs.TaskEvent{Type: eventNotRestarting, Message: message})
	t.die(asFailed)
}

// countRestart makes the task pending. r.mu is held.
func (t *task) countRestart(delay time.Duration) {
	p, now := &t.state, time.Now()
	p.Phase, p.LastRestart, p.FinishedAt, p.NextStart = structs.TaskPending, now, time.Time{}, time.Time{}
	if delay > 0 {
		p.NextStart = now.Add(delay)
	}
	p.Restarts++
	t.addEvent(structs.TaskEvent{Type: eventRestarting, Message: "Task restarting in " + delay.Round(time.Millisecond).String()})
}

// The ways in which a task can die.
const asFailed, withoutFault = true, false

// die ends the task, and with it the allocation if it has failed or leads. r.mu is held.
func (t *task) die(failed bool) {
	t.state.Phase, t.state.Failed, t.state.FinishedAt = structs.TaskDead, failed, time.Now()
	if failed {
		t.r.halt(siblingFailed(t.name))
	} else if t.leader {
		t.r.halt(leaderDead)
	}
}

// endIdle ends a task that was stopped while it was not running.
func (t *task) endIdle() {
	reason := reasonOf(t.life.stopped)
	t.change(func(p *progress) {
		switch {
		case p.Phase == structs.TaskDead:
		case reason.Kind == stopRewind:
			p.NextStart = time.Time{}
		default:
			t.addEvent(structs.TaskEvent{Type: reason.Event, Message: reason.Message})
			t.followStop(reason)
		}
	})
}

// fail ends the task, and with it the allocation.
func (t *task) fail(event, message string) {
	t.change(func(*progress) {
		t.addEvent(structs.TaskEvent{Type: event, Message: message})
		t.die(asFailed)
	})
}

// failedToStart leaves the task dead, or due for another attempt if the cause may pass.
func (t *task) failedToStart(event string, err error) {
	policy, stopped := t.restartPolicy(), t.life.stopped.Err() != nil
	t.change(func(p *progress) {
		if p.Open = false; stopped {
			return
		}
		t.addEvent(structs.TaskEvent{Type: event, Message: err.Error()})
		if driver.IsTransient(err) {
			t.retry(policy)
			return
		}
		t.addEvent(structs.TaskEvent{Type: eventNotRestarting, Message: "Error was unrecoverable"})
		t.die(asFailed)
	})
	t.r.saveOrWarn()
}

// restartPolicy never renews the attempts of a poststop task. One that kept failing
// would otherwise hold the allocation's room, and its replacement, for ever.
func (t *task) restartPolicy() (policy structs.RestartPolicy) {
	if given := t.spec().Restart; given != nil {
		policy = *given
	}
	if t.isPoststop() {
		policy.Mode, policy.Interval = structs.RestartModeFail, 0
	}
	return policy
}
