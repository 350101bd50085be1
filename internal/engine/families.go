package engine

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// familyIndex finds the children that are under a max_concurrent, by their parent's CreateIndex.
type familyIndex struct {
	byParent map[uint64]*family
	parents  map[structs.JobKey]uint64 // by child
}

// family is the children that have a turn, and those that wait for nothing but one.
type family struct {
	active  map[structs.JobKey]bool
	waiting *pqueue.Queue[structs.JobKey, *structs.Job]
}

func byTurn(a, b *structs.Job) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.CreateIndex, b.CreateIndex))
}

// capOf returns the max_concurrent that a job is under, or 0: its parent's, or once that is purged its own copy.
func (e *Engine) capOf(job *structs.Job) int {
	if job.Origin == nil || job.IsParent() {
		return 0
	}
	if parent := e.state.Job(structs.JobKey{Namespace: job.Namespace, ID: job.Origin.ParentID}); parent != nil && parent.CreateIndex == job.Origin.ParentIndex {
		return parent.MaxConcurrent
	}
	return job.MaxConcurrent
}

// stepFamily files a child as it now is, and gives out the turns that are free.
func (e *Engine) stepFamily(key structs.JobKey) {
	parent, f := e.fileChild(key)
	if f == nil {
		return
	}
	for {
		next, job, found := f.waiting.Peek()
		if !found || e.capOf(job) > 0 && len(f.active) >= e.capOf(job) {
			break
		}
		gate := *e.state.Gate(next)
		gate.Queued = false
		e.write(nil, state.SetGate{Job: next, Gate: gate})
		e.broker.Wake(next)
		e.fileChild(next)
	}
	if len(f.active)+f.waiting.Len() == 0 {
		delete(e.families.byParent, parent)
	}
}

// fileChild returns the family that a job is in or has just left, or nil.
func (e *Engine) fileChild(key structs.JobKey) (parent uint64, f *family) {
	if parent = e.families.parents[key]; parent != 0 {
		f = e.families.byParent[parent]
		f.waiting.Remove(key)
		delete(f.active, key)
		delete(e.families.parents, key)
	}
	job, gate := e.state.Job(key), cmp.Or(e.state.Gate(key), &structs.Gate{})
	if job == nil || job.Origin == nil || gate.Shut || e.capOf(job) == 0 && !gate.Queued || gate.Queued && job.Stop || !gate.Queued && e.isOver(key) {
		return parent, f
	}
	if parent = job.Origin.ParentIndex; e.families.byParent[parent] == nil {
		e.families.byParent[parent] = &family{map[structs.JobKey]bool{}, pqueue.New(byTurn, structs.JobKey.Compare)}
	}
	if f, e.families.parents[key] = e.families.byParent[parent], parent; gate.Queued {
		f.waiting.Set(key, job)
	} else {
		f.active[key] = true
	}
	return parent, f
}

// isOver counts a job that was stopped as running until its allocations have exited.
func (e *Engine) isOver(key structs.JobKey) bool {
	return e.state.JobStatus(key) == structs.JobDead &&
		!slices.ContainsFunc(e.state.JobAllocations(key), func(a *structs.Allocation) bool { return !a.Finished() })
}

// noteCap puts the children of a parent on the agenda, if its next version, which is nil for a purge, has another cap.
func (e *Engine) noteCap(current, next *structs.Job) {
	if current == nil || !current.IsParent() || next != nil && next.MaxConcurrent == current.MaxConcurrent {
		return
	}
	var queued []structs.JobKey // They come last, so that all who run are counted first.
	for child := range e.queue.Snapshot().Children(current.Key()) {
		if gate := e.state.Gate(child.Key()); gate != nil && gate.Queued {
			queued = append(queued, child.Key())
		} else {
			e.agenda.jobs = append(e.agenda.jobs, child.Key())
		}
	}
	e.agenda.jobs = append(e.agenda.jobs, queued...)
}
