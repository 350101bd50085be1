package runner

import (
	"fmt"
	"reflect"
	"time"

	"github.com/drover-sched/drover/agent/internal/fallback"
	"github.com/drover-sched/drover/structs"
)

// This file judges the version of a group that has a fallback block.
//
//  1. The verdict, a stop and an update in place are each one step under r.mu. A
//     probe's answer counts only if none of them came since it was asked for.
//  2. Ready is on disk before it is reported, as the server then frees the good version's room.
//  3. Restored is reported by the runner that takes over, and so only once the
//     failed version's tasks are dead.

// trial is what the next agent learns of it.
type trial struct {
	structs.FallbackStatus           // zero if the group has never had a fallback block
	Deadline               time.Time `json:",omitzero"`

	GoingBack bool `json:",omitempty"` // it has failed, and its tasks are to make way for the good version's
	Installed bool `json:",omitempty"` // the restored version's files are in place
	Dismissed bool `json:",omitempty"` // the allocation is to end, whatever the verdict
	Proven    bool `json:",omitempty"` // it has been ready or healthy, with or without a fallback block

	GoodTokens map[string]string `json:",omitempty"` // for the good version's tasks; replaced, and never changed
}

// fallbackState is guarded by r.mu.
type fallbackState struct {
	trial
	begun      bool // the tasks are due to start, or have
	probing    bool // a goroutine is
	readySaved bool

	good     *fallback.Version   // nil if the node has none for this allocation
	letGo    []func()            // of what the drivers keep for it
	assigned *structs.Allocation // once restored, the server's record; r.alloc is then as it runs
	settled  event               // it has all that it wants of its predecessors
}

func (t *trial) restored() bool { return t.Verdict == structs.FallbackRestored }

// unproven reports whether a verdict of ready may yet come.
func (t *trial) unproven() bool {
	return t.Verdict == structs.FallbackProbing && !t.GoingBack || t.Verdict == structs.FallbackStranded
}

// beginTrial starts the clock, unless an earlier agent has.
func (r *Runner) beginTrial() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fallback.begun = true
	r.reviseTrial(nil)
}

// reviseTrial follows the job. Before is the group until an update in place, if
// that is known. A group that has changed gets its full time. r.mu is held.
func (r *Runner) reviseTrial(before *structs.Group) {
	f, group, version := &r.fallback, r.alloc.Job.Group(r.alloc.Group), r.alloc.Job.Version
	switch {
	case !f.begun || f.GoingBack || f.restored() || f.Dismissed || r.final != "":
		return
	case group.Fallback == nil && f.Verdict == "":
		return
	case group.Fallback == nil: // It has no deadline any more, but only a verdict frees the spare room.
	case f.Verdict == "", f.Verdict == structs.FallbackProbing && f.RunningVersion != version && !sameButForCount(before, group):
		f.Verdict, f.Deadline = structs.FallbackProbing, time.Now().Add(group.Fallback.ReadyWithin)
	}
	f.RunningVersion = version
	if !f.probing {
		f.probing = true
		go r.probe()
	}
	r.cfg.Changed(r)
}

// fallbackPolicy is nil if the group has none, or none any more. r.mu is held.
func (r *Runner) fallbackPolicy() *structs.FallbackPolicy {
	return r.alloc.Job.Group(r.alloc.Group).Fallback
}

// sameButForCount keeps a group that is being scaled from putting off its verdict.
func sameButForCount(before, now *structs.Group) bool {
	if before == nil {
		return false
	}
	scaled := *before
	scaled.Count = now.Count
	return reflect.DeepEqual(&scaled, now)
}

// giveUpIfEnded fails a version whose tasks have ended of themselves before its verdict.
func (r *Runner) giveUpIfEnded() {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := &r.fallback
	if f.Verdict != structs.FallbackProbing || f.GoingBack || f.Dismissed || r.left() {
		return
	}
	f.Reason, f.Message = "TasksEnded", reasonOf(r.halted).Message
	for _, t := range r.tasks {
		if t.state.Failed {
			f.Reason, f.Message = "TaskFailed", fmt.Sprintf("task %q failed%s", t.name, t.latestTrouble())
			break
		}
	}
	r.giveUp()
}

// giveUp goes back to the good version, or says why it cannot. r.mu is held.
func (r *Runner) giveUp() {
	f := &r.fallback
	defer r.cfg.Changed(r)
	failure := fmt.Sprintf("Version %d is not ready: %s", f.RunningVersion, f.Message)
	obstacle := "this node has no good version to go back to"
	if r.fallbackPolicy() == nil {
		obstacle = "its group no longer has a fallback block"
	} else if f.good != nil {
		lacking := f.good.Lacks(r.alloc)
		if f.GoingBack = lacking == ""; f.GoingBack {
			r.halt(&stopReason{eventFallback, failure, stopFailed})
			return
		}
		obstacle = fmt.Sprintf("the node cannot go back to version %d, as its %s is not reserved", f.good.Job.Version, lacking)
	}
	f.Verdict, f.FailedVersion, f.Message = structs.FallbackStranded, f.RunningVersion, f.Message+"; "+obstacle
	r.log.Warn("a version is not ready, and stays", "version", f.FailedVersion, "reason", f.Reason, "message", f.Message)
	for _, t := range r.tasks {
		t.addEvent(structs.TaskEvent{Type: eventFallback, Message: failure + "; " + obstacle})
	}
}

// noteProof remembers that the version has worked, which an update in place makes
// both the runner and the server forget. r.mu is held.
func (r *Runner) noteProof() {
	f := &r.fallback
	f.Proven = f.Proven || f.Verdict == structs.FallbackReady ||
		r.health.health == structs.Healthy || r.alloc.Health == structs.Healthy || r.alloc.WasHealthy
}

// fallbackStatus is what a report says. r.mu is held.
func (r *Runner) fallbackStatus() *structs.FallbackStatus {
	status := r.fallback.FallbackStatus
	if status.Verdict == "" || status.Verdict == structs.FallbackReady && !r.fallback.readySaved {
		return nil
	}
	return &status
}

// verdictIsUnheard reports whether the server has yet to learn the verdict. r.mu is held.
func (r *Runner) verdictIsUnheard() bool {
	ours, theirs := r.fallbackStatus(), r.alloc.Fallback
	if ours == nil || theirs == nil || ours.Verdict == structs.FallbackProbing || ours.Verdict == theirs.Verdict {
		return false
	}
	return theirs.Verdict == structs.FallbackProbing || theirs.Verdict == structs.FallbackStranded // The others are final.
}

// awaitsReadiness reports whether it is too soon to call the allocation healthy. r.mu is held.
func (r *Runner) awaitsReadiness() bool { return r.fallback.Verdict != "" && !r.fallback.readySaved }

// failedItsTrial reports whether the allocation is unhealthy, however its tasks do.
// Outside a deployment a stranded version may still prove itself. r.mu is held.
func (r *Runner) failedItsTrial() bool {
	return r.fallback.restored() || r.fallback.Verdict == structs.FallbackStranded && r.alloc.DeploymentID != ""
}
