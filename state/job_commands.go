package state

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// PutJob stores a new version of a job, whose revision is already set.
type PutJob struct {
	Job    *structs.Job       // valid, and with its defaults
	Source *structs.JobSource // nil if it came with none
	Stable bool               // see [structs.JobVersion]
	Keep   int                // how many versions to keep, this one included; the latest stable one is kept besides
}

func (c PutJob) apply(w *Writer) {
	r := w.editJob(c.Job.Key())
	all := slices.Concat([]jobVersion{{c.Job, c.Source, c.Stable}}, r.versions)
	r.versions = slices.Clone(all[:min(len(all), max(1, c.Keep))])
	if i := slices.IndexFunc(all, jobVersion.revertible); i >= len(r.versions) {
		r.versions = append(r.versions, all[i])
	}
	if c.Job.StartVersion == c.Job.Version {
		r.exited = 0
	}
	if c.Job.Stop {
		w.emit(structs.EventJobDeregistered, c.Job)
	} else {
		w.emit(structs.EventJobRegistered, c.Job)
	}
}

// SetStable says whether a version of a job is stable.
type SetStable struct {
	Job     structs.JobKey // that has the version
	Version uint64         // nothing happens if it is no longer kept
	Stable  bool           // see [structs.JobVersion]
}

func (c SetStable) apply(w *Writer) {
	r := w.editJob(c.Job)
	r.versions = slices.Clone(r.versions)
	for i := range r.versions {
		if r.versions[i].job.Version == c.Version {
			r.versions[i].stable = c.Stable
		}
	}
}

// SetLaunched records the time up to which a periodic job's schedule has been served.
type SetLaunched struct {
	Job  structs.JobKey // the periodic job
	Time time.Time      // no launch up to this is still owed
}

func (c SetLaunched) apply(w *Writer) { w.editJob(c.Job).launched = c.Time }

// PurgeJob forgets a job, its deployments and its claims, with the allocations and
// evaluations that have ended. Each of its other allocations is forgotten as it finishes.
type PurgeJob struct {
	Job structs.JobKey // to forget
}

func (c PurgeJob) apply(w *Writer) {
	r := w.editJob(c.Job)
	if job := r.current(); job != nil {
		w.emit(structs.EventJobDeregistered, job)
	}
	r.versions, r.groups, r.live, r.exited, r.queued, r.launched = nil, nil, 0, 0, nil, time.Time{}
	if r.gate = nil; len(r.claims) > 0 {
		r.claims = nil
		w.touchList(listVolumes)
	}
	for at, alloc := range w.allocs.each(r.allocs.positions) {
		if alloc.Finished() {
			w.removeAlloc(at, alloc)
		} else {
			w.relist(alloc, alloc)
		}
	}
	for at, eval := range w.evals.each(r.evals.positions) {
		if !eval.Open() {
			w.removeEval(at, eval)
		}
	}
	for at, d := range w.deployments.each(r.deployments.positions) {
		w.removeDeployment(at, d)
	}
	w.dropJobIfUnused(c.Job)
}

// SetQueued records how many allocations of each group wait for a node.
type SetQueued struct {
	Job    structs.JobKey // that waits
	Queued map[string]int // by group; replaces all of the counts
}

func (c SetQueued) apply(w *Writer) { w.editJob(c.Job).queued = c.Queued }

// SetGate records what stands between a job and its start.
type SetGate struct {
	Job  structs.JobKey // that is held back, or no longer is
	Gate structs.Gate   // replaces the one that it had
}

func (c SetGate) apply(w *Writer) { w.editJob(c.Job).gate = &c.Gate }
