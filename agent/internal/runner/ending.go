package runner

import (
	"fmt"
	"time"

	"github.com/drover-sched/drover/agent/driver"
)

// This file makes a run end: the shutdown delay, the signal, and then force. Each
// step and its deadline is recorded, so a later agent neither repeats nor prolongs it.

// killRetry is the pause between attempts on a run that will not die.
const killRetry = 5 * time.Second

// awaitEnd returns once the run has ended, and says why if it had to be made to.
// Only an agent that is going away returns any sooner.
func (t *task) awaitEnd(run driver.Handle) *stopReason {
	reason := t.progress().Ending // An earlier agent may have begun to end it.
	if reason == nil {
		select {
		case <-run.Done():
		case <-t.life.stopped.Done():
			reason = reasonOf(t.life.stopped)
		case reason = <-t.interrupts:
		}
		if isClosed(run.Done()) {
			return nil
		}
		t.announceEnd(reason)
	}
	t.setServing(false)
	if t.endsInDelay(run) {
		return nil
	}
	if !t.r.left() && !isClosed(run.Done()) {
		t.interrupt(run)
		t.force(run)
	}
	return reason
}

func (t *task) announceEnd(reason *stopReason) {
	t.note(reason.Event, reason.Message)
	var signalAt time.Time
	if delay := t.spec().ShutdownDelay; delay > 0 && reason.Kind != stopForced && t.r.delaying.Err() == nil {
		t.noteShutdownDelay(delay)
		signalAt = time.Now().Add(delay)
	}
	t.record(func(p *progress) { p.Ending, p.SignalAt = reason, signalAt })
}

// endsInDelay waits out the shutdown delay, and reports whether the run ended by itself meanwhile.
func (t *task) endsInDelay(run driver.Handle) bool {
	signalAt := t.progress().SignalAt
	if signalAt.IsZero() {
		return false
	}
	if endsWithin(t.r.delaying, run, time.Until(signalAt)) {
		return true
	}
	t.record(func(p *progress) { p.SignalAt = time.Time{} }) // so that no later agent takes the exit for the task's own
	return false
}

// interrupt sends the kill signal, unless that has been done: many programs take
// a second as an order to drop everything.
func (t *task) interrupt(run driver.Handle) {
	if !t.progress().KillAt.IsZero() {
		return
	}
	spec := t.spec()
	t.note(eventKilling, fmt.Sprintf("Sent interrupt. Waiting %s before force killing", spec.KillTimeout))
	if err := run.Signal(spec.KillSignal); err != nil && !isClosed(run.Done()) {
		t.note(eventDriverFailure, "Sending the interrupt: "+err.Error())
	}
	t.record(func(p *progress) { p.KillAt = time.Now().Add(spec.KillTimeout) })
}

// force kills the run once its kill timeout is over. If the driver cannot, as when
// its engine is down, it keeps trying for as long as the agent stays.
func (t *task) force(run driver.Handle) {
	noted := false
	for wait := time.Until(t.progress().KillAt); !endsWithin(t.r.present, run, wait) && !t.r.left(); wait = killRetry {
		err := run.Kill()
		if err == nil || isClosed(run.Done()) {
			continue
		}
		if !noted {
			noted = true
			t.note(eventDriverFailure, "Force killing: "+err.Error())
		}
		if t.r.patient.Err() != nil {
			return
		}
	}
}

// record changes the task's progress and saves it, for a step that the next agent must know of.
func (t *task) record(edit func(*progress)) {
	t.change(edit)
	t.r.saveOrWarn()
}
