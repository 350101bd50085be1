package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sched/drover/agent/internal/fallback"
	"github.com/drover-sched/drover/structs"
)

// This file asks whether a version is ready.

const (
	// firstLook is the most that an agent waits for its first clear answer. The
	// deadline may have passed with no agent there to see that all was well.
	firstLook = 10 * time.Second

	reasonChecksPending  = "ChecksPending"
	reasonTaskNotRunning = "TaskNotRunning"
	maxReasonBytes       = 128
)

// Revision is what a readiness checker is shown.
type Revision struct {
	Alloc   *structs.Allocation
	Tasks   map[string]structs.TaskState
	Checks  []structs.CheckResult
	Default fallback.Readiness
}

// subject is what a probe's answer is about.
type subject struct {
	version uint64
	runs    int // of all the tasks
}

// question is a probe under way.
type question struct {
	subject
	asked   time.Time
	clear   bool // its answer will not be for want of having looked
	checker bool // it was put to the checker, and not answered by default
	answers <-chan fallback.Readiness
}

// probe lasts until the version is ready, or the allocation is halted. It has
// one question out at a time, and keeps the deadline whether or not that is answered.
func (r *Runner) probe() {
	ticker := time.NewTicker(cmp.Or(r.cfg.ProbeEvery, time.Second))
	defer ticker.Stop()
	patience := r.firstLookEnds()
	var out question
	for r.stillProbing() {
		if out.answers == nil {
			out = r.ask()
		}
		select {
		case answer := <-out.answers:
			if out.answers = nil; out.clear {
				patience = time.Time{}
			}
			r.heed(out.subject, answer)
			r.enforceDeadline(patience)
			r.saveReadiness()
			select {
			case <-ticker.C:
			case <-r.halted.Done():
			}
		case <-ticker.C:
			if out.checker {
				r.noteSilence(out.asked)
			}
			r.enforceDeadline(patience)
		case <-r.halted.Done():
		}
	}
}

func (r *Runner) firstLookEnds() time.Time {
	if r.resumed {
		return time.Now().Add(firstLook)
	}
	return time.Time{}
}

func (r *Runner) stillProbing() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fallback.probing = r.halted.Err() == nil && r.awaitsReadiness()
	return r.fallback.probing
}

// ask leaves a checker alone until every task runs.
func (r *Runner) ask() question {
	r.mu.Lock()
	defer r.mu.Unlock()
	answer, running := r.defaultReadiness()
	check := func(context.Context) fallback.Readiness { return answer }
	checker := running && r.cfg.Readiness != nil && r.fallback.unproven()
	if checker {
		revision := Revision{r.alloc, r.taskStates(), r.services.Results(), answer}
		check = func(ctx context.Context) fallback.Readiness { return r.cfg.Readiness(ctx, revision) }
	}
	return question{
		subject: r.subject(), asked: time.Now(), checker: checker, answers: fallback.Ask(r.halted, check),
		clear: answer.Reason != reasonChecksPending && !slices.ContainsFunc(r.tasks, func(t *task) bool { return t.state.Open && t.run == nil }),
	}
}

// subject is what there is to probe now. r.mu is held.
func (r *Runner) subject() subject {
	now := subject{version: r.alloc.Job.Version}
	for _, t := range r.tasks {
		now.runs += t.state.Runs
	}
	return now
}

// heed takes a probe's answer, unless that comes too late to mean anything.
func (r *Runner) heed(about subject, answer fallback.Readiness) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := &r.fallback
	_, running := r.defaultReadiness()
	switch {
	case r.halted.Err() != nil || !f.unproven() || about != r.subject():
	case !answer.Ready:
		r.noteUnready(answer)
	case running:
		f.FallbackStatus = structs.FallbackStatus{Verdict: structs.FallbackReady, RunningVersion: about.version}
	}
}

// noteUnready leaves a stranded version the cause of its failure. r.mu is held.
func (r *Runner) noteUnready(answer fallback.Readiness) {
	f := &r.fallback
	reason := shorten(cmp.Or(answer.Reason, "NotReady"), maxReasonBytes)
	message := shorten(cmp.Or(answer.Message, "the readiness checker gave no cause"), maxMessageBytes)
	if f.Verdict == structs.FallbackProbing && !f.GoingBack && (f.Reason != reason || f.Message != message) {
		f.Reason, f.Message = reason, message
		r.cfg.Changed(r)
	}
}

// noteSilence lets the last answer of a checker that is merely slow stand.
func (r *Runner) noteSilence(asked time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reason := r.fallback.Reason; reason == "" || reason == reasonTaskNotRunning || time.Since(asked) > fallback.ProbeTimeout {
		r.noteUnready(fallback.Unanswered)
	}
}

func (r *Runner) enforceDeadline(notBefore time.Time) {
	r.mu.Lock()
	f, now := &r.fallback, time.Now()
	overdue := r.halted.Err() == nil && f.Verdict == structs.FallbackProbing && r.fallbackPolicy() != nil &&
		now.After(f.Deadline) && now.After(notBefore)
	if overdue {
		r.giveUp()
	}
	r.mu.Unlock()
	if overdue {
		r.saveOrWarn()
	}
}

// saveReadiness is tried after each probe until it works.
func (r *Runner) saveReadiness() {
	if r.trial().Verdict != structs.FallbackReady {
		return
	}
	if err := r.save(); err != nil {
		r.log.Warn("cannot record that the version is ready", "error", err)
		return
	}
	r.mu.Lock()
	r.fallback.readySaved = true
	r.judge()
	r.cfg.Changed(r)
	r.mu.Unlock()
	r.forgetGoodVersion()
}

func (r *Runner) trial() trial {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fallback.trial
}

// defaultReadiness goes by the group's checks or, with none, by how long its tasks have run. r.mu is held.
func (r *Runner) defaultReadiness() (_ fallback.Readiness, running bool) {
	var lastStart time.Time
	for _, t := range r.tasks {
		switch {
		case t.isPoststop(), t.isOneShot() && t.state.Phase == structs.TaskDead:
		case t.run == nil || t.state.Ending != nil || isClosed(t.run.Done()):
			return fallback.Readiness{Reason: reasonTaskNotRunning, Message: fmt.Sprintf("task %q is not running%s", t.name, t.latestTrouble())}, false
		case t.state.StartedAt.After(lastStart):
			lastStart = t.state.StartedAt
		}
	}
	_, passing := r.checksPassing()
	tried, checks := r.services.Tried()
	failing, steady := r.services.Failing(), defaultMinHealthy
	if update := r.alloc.Job.Group(r.alloc.Group).Update; update != nil {
		steady = update.MinHealthyTime
	}
	switch {
	case tried < checks || !passing && failing == "":
		return fallback.Readiness{Reason: reasonChecksPending, Message: cmp.Or(failing, "its checks have not all run yet")}, true
	case !passing:
		return fallback.Readiness{Reason: "ChecksFailing", Message: failing}, true
	case checks == 0 && time.Since(lastStart) < steady:
		return fallback.Readiness{Reason: "TasksUnsteady", Message: fmt.Sprintf("its tasks have not kept running for min_healthy_time of %s", steady)}, true
	}
	return fallback.Readiness{Ready: true}, true
}

// latestTrouble returns ": " and the task's last event that may explain something, or "". r.mu is held.
func (t *task) latestTrouble() string {
	routine := []string{eventReceived, eventStarted, eventReattached, eventRestarting, eventNotRestarting, eventKilling, eventKilled}
	for _, event := range slices.Backward(t.state.Events) {
		if !slices.Contains(routine, event.Type) && event.Message != buildingFolders {
			return ": " + event.Message
		}
	}
	return ""
}
