package state

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// PutJob stores a new version of a job, whose revision is already set.
type PutJob struct {
	Job    *structs.Job
	Source *structs.JobSource
	Keep   int // how many versions to keep, this one included
}

func (c PutJob) apply(w *Writer) {
	r := w.editJob(c.Job.Key())
	older := r.versions[:min(len(r.versions), max(0, c.Keep-1))]
	r.versions = slices.Concat([]jobVersion{{c.Job, c.Source}}, older)
}

// PurgeJob forgets a job, with the allocations and evaluations that have
// ended. Each of its other allocations is forgotten as it finishes.
type PurgeJob struct {
	Job structs.JobKey
}

func (c PurgeJob) apply(w *Writer) {
	r := w.editJob(c.Job)
	r.versions, r.groups, r.live, r.queued = nil, nil, 0, nil
	for at, alloc := range w.allocs.each(r.allocs.positions) {
		if alloc.Finished() {
			w.removeAlloc(at, alloc)
		}
	}
	for at, eval := range w.evals.each(r.evals.positions) {
		if !eval.Open() {
			w.removeEval(at, eval)
		}
	}
}

// SetQueued records how many allocations of each group wait for a node.
type SetQueued struct {
	Job    structs.JobKey
	Queued map[string]int
}

func (c SetQueued) apply(w *Writer) { w.editJob(c.Job).queued = c.Queued }
