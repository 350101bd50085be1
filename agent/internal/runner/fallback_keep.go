package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/fallback"
	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/structs"
)

// This file takes from an update's predecessors all that going back would need,
// so that nothing depends on their folders once it has started.

// Settled is closed once the runner wants nothing more of its predecessors' folders and records.
func (r *Runner) Settled() <-chan struct{} { return r.fallback.settled.done }

// keepGoodVersion finds the last version that worked. If it cannot keep that, the update goes ahead without.
func (r *Runner) keepGoodVersion(predecessors []*Runner) {
	if asked := r.Alloc().Fallback; asked == nil || !asked.Reserved || r.halted.Err() != nil {
		return
	}
	good, err := loadGoodVersion(r.dir) // An earlier agent may have got this far.
	for i := 0; good == nil && err == nil && i < len(predecessors); i++ {
		good, err = r.takeFrom(predecessors[i])
	}
	if err != nil && r.halted.Err() == nil {
		r.tasks[0].note(eventFallback, "Cannot keep the previous version to go back to: "+err.Error())
	}
	if good == nil || err != nil {
		return
	}
	r.mu.Lock()
	r.fallback.good = good
	r.mu.Unlock()
	r.keepSources()
	for _, task := range good.Job.Groups[0].Tasks {
		if task.Identity != (structs.Identity{}) {
			go r.keepToken(task.Name)
		}
	}
}

// keepToken asks ahead for a task of the good version, as there may be no server by the time it runs.
func (r *Runner) keepToken(task string) {
	token, err := r.askForToken(r.halted, task)
	r.mu.Lock()
	defer r.mu.Unlock()
	if f := &r.fallback; err == nil && f.good != nil {
		tokens := map[string]string{task: token}
		maps.Copy(tokens, f.GoodTokens)
		f.GoodTokens = tokens
	}
}

// loadGoodVersion returns nil if none is kept.
func loadGoodVersion(dir allocdir.Dir) (*fallback.Version, error) {
	var good fallback.Version
	switch err := atomicfile.Load(dir.GoodVersionFile(), &good); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil //nolint:nilnil // That is the usual case.
	case err != nil:
		return nil, err
	case good.Job == nil || len(good.Job.Groups) != 1:
		return nil, fmt.Errorf("%s is damaged: it lacks the group", dir.GoodVersionFile())
	}
	return &good, nil
}

// takeFrom keeps the version that a predecessor ran if that worked, or else the one that it kept itself, if any.
func (r *Runner) takeFrom(previous *Runner) (good *fallback.Version, err error) {
	good, ran := previous.bestVersion()
	if good == nil {
		return nil, nil //nolint:nilnil // An earlier one may have one.
	}
	if err := r.dir.MakeRecord(); err != nil {
		return nil, err
	}
	if ran {
		r.keepFilesOf(previous)
		err = r.halted.Err() // They may be incomplete, so a successor must take them afresh.
	} else {
		err = fallback.Pass(previous.dir, r.dir)
	}
	if err == nil {
		err = atomicfile.Save(r.dir.GoodVersionFile(), good)
	}
	return good, err
}

// bestVersion returns the last version that the runner knows to work, or nil, and whether it ran that.
func (r *Runner) bestVersion() (_ *fallback.Version, ran bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteProof()
	f := &r.fallback
	if ran = f.Installed || f.Proven && !f.GoingBack && !f.restored(); !ran {
		return f.good, false
	}
	good := fallback.VersionOf(r.alloc)
	for _, t := range r.tasks {
		good.Sources[t.name] = t.state.Source
	}
	return good, true
}

// keepFilesOf does what it can. What is not kept is fetched or rendered again if it is needed.
func (r *Runner) keepFilesOf(previous *Runner) {
	if !previous.dir.Exists() {
		return
	}
	for _, t := range previous.tasks {
		files, p := fallback.FilesOf(r.dir, t.name), t.progress()
		var err error
		if len(p.Placed) > 0 {
			err = files.KeepArtifacts(r.halted, dirsOf(previous.dir, t.name), p.Placed)
		}
		if p.Rendered {
			err = errors.Join(err, t.keepTemplates(files))
		}
		if err != nil && r.halted.Err() == nil {
			r.tasks[0].note(eventFallback, fmt.Sprintf("Going back would need the network or a server, as files of task %q cannot be kept: %v", t.name, err))
		}
	}
}

func (t *task) keepTemplates(files fallback.Files) error {
	set, err := t.newTemplates()
	if err != nil {
		return err
	}
	defer set.Close()
	return files.KeepTemplates(set)
}

// noteSource records what a run was started from, if its driver can keep that.
func (t *task) noteSource(run driver.Handle) {
	if keeper, can := t.driver().(driver.Keeper); can {
		if source := keeper.Source(run); source != "" {
			t.change(func(p *progress) { p.Source = source })
		}
	}
}

// keepSources has the drivers hold the good version's images, unless they do already.
func (r *Runner) keepSources() {
	r.mu.Lock()
	good, held := r.fallback.good, r.fallback.letGo != nil
	r.mu.Unlock()
	if good == nil || held {
		return
	}
	var releases []func()
	for _, task := range good.Job.Groups[0].Tasks {
		if keeper, can := r.cfg.Drivers[task.Driver].(driver.Keeper); can && good.Sources[task.Name] != "" {
			releases = append(releases, keeper.Keep(good.Sources[task.Name]))
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fallback.letGo = releases
}

func (r *Runner) releaseSources() {
	r.mu.Lock()
	releases := r.fallback.letGo
	r.fallback.letGo = nil
	r.mu.Unlock()
	for _, release := range releases {
		release()
	}
}

// forgetGoodVersion follows a verdict of ready, which makes this version the good one.
func (r *Runner) forgetGoodVersion() {
	r.mu.Lock()
	kept := r.fallback.good != nil
	r.fallback.good, r.fallback.GoodTokens = nil, nil
	r.mu.Unlock()
	r.releaseSources()
	if kept && !r.left() {
		if err := errors.Join(allocdir.RemoveTree(r.dir.GoodFilesDir()), allocdir.RemoveTree(r.dir.GoodVersionFile())); err != nil {
			r.log.Warn("cannot remove what was kept of the previous version", "error", err)
		}
	}
}
