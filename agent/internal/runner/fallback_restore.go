package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/fallback"
	"github.com/drover-sched/drover/structs"
)

// This file puts the good version in the place of one that has failed. A runner's
// tasks never change, so the failed version's hands the allocation to another.
// Until that one first saves, the next agent would find the record going back, and do all this again.

// tokenAllowance is how long a server that is asked for a workload token may keep the good version waiting.
const tokenAllowance = 2 * time.Second

// goingBack reports whether the good version is to run once the tasks are dead. r.mu is held.
func (r *Runner) goingBack() bool {
	return r.fallback.GoingBack && r.fallback.good != nil && !r.fallback.Dismissed && !r.left()
}

func (r *Runner) isGoingBack() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.goingBack()
}

// handOver is called when every task is dead, and reports whether another runner has the allocation now.
func (r *Runner) handOver() (done bool) {
	if r.giveUpIfEnded(); !r.isGoingBack() {
		return false
	}
	r.clearRuns()
	r.clearFolders()
	asked := r.cfg.Replace(r, func() *Runner {
		next := r.successor()
		done = next != nil
		return next
	})
	if !asked {
		<-r.patient.Done() // The agent is about to say whether it leaves the allocation or ends it.
	}
	return done
}

// clearFolders leaves the good version none of the failed one's files and secrets, but for a disk that both keep.
func (r *Runner) clearFolders() {
	r.mu.Lock()
	failed, good := r.alloc.Job.Group(r.alloc.Group), r.fallback.good.Job.Groups[0]
	r.mu.Unlock()
	var sticky []*structs.Task
	if isSticky(failed) && isSticky(good) {
		sticky = good.Tasks
	}
	if r.left() {
		return
	}
	if err := r.dir.Reset(sticky); err != nil {
		r.log.Warn("cannot remove all of the failed version's files", "error", err)
	}
}

// successor starts the good version's runner, unless a stop has come first. This one then says and writes no more.
func (r *Runner) successor() *Runner {
	r.disk.Lock()
	defer r.disk.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.goingBack() {
		return nil
	}
	f := &r.fallback
	next, err := newRunner(r.cfg, f.good.As(*r.alloc), r.dir)
	if err != nil {
		r.log.Error("cannot go back to the good version", "error", err)
		return nil
	}
	next.seq, next.fallback.good, next.fallback.assigned = r.seq, f.good, r.alloc
	next.fallback.letGo, f.letGo = f.letGo, nil
	next.fallback.FallbackStatus = structs.FallbackStatus{
		Verdict: structs.FallbackRestored, RunningVersion: f.good.Job.Version, FailedVersion: f.RunningVersion, Reason: f.Reason, Message: f.Message,
	}
	for _, t := range next.tasks {
		if namesake, err := r.task(t.name); err == nil {
			was := namesake.state
			t.state.Events, t.state.Token, t.state.Runs, t.state.OthersRuns = was.Events, was.Token, was.Runs, was.Runs
		}
		t.state.Source, t.state.Token = f.good.Sources[t.name], cmp.Or(t.state.Token, f.GoodTokens[t.name])
		t.addEvent(structs.TaskEvent{Type: eventFallback, Message: fmt.Sprintf(
			"Restoring version %d, as version %d was not ready: %s", f.good.Job.Version, f.RunningVersion, f.Message)})
	}
	if r.confirmed.isSet() {
		next.confirmed.set()
	}
	if r.cleared.isSet() {
		next.cleared.set()
	}
	r.log.Warn("going back to the good version", "version", f.good.Job.Version, "failed", f.RunningVersion, "reason", f.Reason, "message", f.Message)
	r.disk.closed = true
	r.leave(agentLeft)
	next.begin(next.runResumed)
	return next
}

// install gives a restored version its folders and files, once. It does so even if
// halted, as a successor would take them from there.
func (r *Runner) install() {
	r.mu.Lock()
	good, due := r.fallback.good, r.fallback.restored() && !r.fallback.Installed
	r.mu.Unlock()
	if !due {
		return
	}
	group := r.group()
	r.checkTasks()
	err := r.save()
	if err == nil {
		err = r.dir.Build(group.Tasks)
	}
	if err != nil {
		r.tasks[0].fail(eventSetupFailure, err.Error())
		return
	}
	if isSticky(group) { // The failed version may not have taken all of the disk.
		if err := r.dir.Inherit(r.dir.Sibling(good.AllocID), group.Tasks); err != nil {
			r.tasks[0].note(eventTaskSetup, "Cannot take back all of the disk: "+err.Error())
		}
	}
	for _, t := range r.tasks {
		t.install(good)
	}
	r.mu.Lock()
	r.fallback.Installed = true
	r.mu.Unlock()
	if r.save() == nil {
		_ = allocdir.RemoveTree(r.dir.GoodFilesDir()) // What is left goes with the record.
	}
}

// install spares the task the fetching and rendering of whatever was kept.
func (t *task) install(good *fallback.Version) {
	files := fallback.FilesOf(t.r.dir, t.name)
	places, fetchErr := files.InstallArtifacts(dirsOf(t.r.dir, t.name), t.owner(t.env(nil)))
	set, renderErr := t.newTemplates()
	if renderErr == nil {
		renderErr = files.InstallTemplates(set, good.AllocID)
		set.Close()
	}
	t.change(func(p *progress) {
		if p.Fetched, p.Rendered = fetchErr == nil, renderErr == nil; p.Fetched {
			p.Placed = places
		}
	})
	for _, err := range []error{fetchErr, renderErr} {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.note(eventFallback, "Cannot use the files that were kept: "+err.Error())
		}
	}
}

// restoredSource is what a restored task ran from when it worked. Any other task has "".
func (t *task) restoredSource() string {
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	if !t.r.fallback.restored() {
		return ""
	}
	return t.r.fallback.good.Sources[t.name]
}

// betweenVersions reports whether one version has been stopped for another, which is yet to start. r.mu is held.
func (r *Runner) betweenVersions() bool {
	if !r.fallback.restored() {
		return r.goingBack()
	}
	for _, t := range r.tasks {
		if !t.isPoststop() && t.state.Phase == structs.TaskPending && t.state.StartedAt.IsZero() {
			return true
		}
	}
	return false
}

// asRun turns the server's record into that of what runs. r.mu is held.
func (r *Runner) asRun(alloc *structs.Allocation) structs.Allocation {
	f := &r.fallback
	if !f.restored() {
		return *alloc
	}
	if alloc.Job != nil && alloc.Job.Group(alloc.Group) != nil {
		f.assigned = alloc
	}
	return *f.good.As(*alloc)
}

// assigned returns the allocation with the version that the server gave it. r.mu is held.
func (r *Runner) assigned() *structs.Allocation {
	if r.fallback.restored() {
		return r.fallback.assigned
	}
	return r.alloc
}

// TaskSpec returns a task that runs or, failing that, one of the version that was gone back on. It is nil if there is neither.
func (r *Runner) TaskSpec(name string) *structs.Task {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, alloc := range []*structs.Allocation{r.alloc, r.assigned()} {
		if task := alloc.Job.Group(alloc.Group).Task(name); task != nil {
			return task
		}
	}
	return nil
}

// resumedRunner makes the runner of whichever version a record is about.
func resumedRunner(cfg Config, alloc *structs.Allocation, dir allocdir.Dir, past trial) (*Runner, error) {
	good, err := loadGoodVersion(dir)
	runs := alloc
	switch {
	case past.restored() && good == nil:
		return nil, fmt.Errorf("the version that it restored cannot be read from %s: %v", dir.GoodVersionFile(), err) //nolint:errorlint // It may be nil.
	case past.restored():
		runs = good.As(*alloc)
	case err != nil:
		cfg.Logger.Warn("an allocation has lost the version that it could go back to", "alloc", alloc.ID, "error", err)
	}
	r, err := newRunner(cfg, runs, dir)
	if err != nil {
		return nil, err
	}
	r.resumed = true
	r.fallback.trial, r.fallback.good, r.fallback.assigned = past, good, alloc
	r.fallback.readySaved = past.Verdict == structs.FallbackReady
	return r, nil
}
