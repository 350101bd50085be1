package state

import "github.com/drover-sched/drover/structs"

// Forget removes some of a job's records, all of which have ended.
type Forget struct {
	Job         structs.JobKey // that they belong to
	Allocs      []string       // by ID
	Evals       []string       // by ID
	Deployments []string       // by ID
}

func (c Forget) apply(w *Writer) {
	forgetEach(&w.allocs, c.Allocs, w.removeAlloc)
	forgetEach(&w.evals, c.Evals, w.removeEval)
	forgetEach(&w.deployments, c.Deployments, w.removeDeployment)
	w.dropJobIfUnused(c.Job)
}

func forgetEach[T any](l *ledger[T], ids []string, remove func(Position, *T)) {
	for _, id := range ids {
		if record, at := l.find(id); record != nil {
			remove(at, record)
		}
	}
}

func (w *Writer) dropJobIfUnused(key structs.JobKey) {
	if r := w.jobs.get(key); r != nil && r.current() == nil && r.allocs.len()+r.evals.len() == 0 {
		w.jobs.delete(key)
	}
}
