package runner

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// This file keeps a runner in step with the server's record of its allocation.

// Update gives the runner the server's latest record of its allocation.
func (r *Runner) Update(alloc *structs.Allocation) {
	if !alloc.Live() {
		r.obeyStop(alloc)
	}
	if r.adopt(alloc) {
		go func() {
			r.advertise()
			r.saveOrWarn()
		}()
	} else if r.Ended() {
		_ = r.save() // A full disk may have refused the outcome, which conclude has logged.
	}
	r.cleared.set()
}

// adopt takes the server's record for the runner's own, asks for a report if the server
// lacks one, and says whether the allocation was updated in place.
func (r *Runner) adopt(alloc *structs.Allocation) (updated bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteProof()
	previous, latest := r.alloc, r.asRun(alloc)
	if !r.canRun(latest.Job) {
		latest.Job = previous.Job
	}
	r.alloc = &latest
	if latest.Job.Version != previous.Job.Version || latest.DeploymentID != previous.DeploymentID {
		r.reviseTrial(previous.Job.Group(previous.Group))
		r.judgeUpdated(previous)
	}
	if !r.confirmed.isSet() {
		r.services.Recall(alloc.Endpoints)
	}
	if restored := latest.ReportSeq < previous.ReportSeq; restored || !r.confirmed.isSet() || r.serverIsBehind() {
		r.confirmed.set()
		r.cfg.Changed(r)
	}
	return r.final == "" && !samePlan(previous, &latest)
}

// samePlan reports whether two records of an allocation have it run the same way.
func samePlan(a, b *structs.Allocation) bool {
	return a.Job.Version == b.Job.Version && a.DeploymentID == b.DeploymentID && a.Canary == b.Canary
}

// canRun reports whether a version of the job still describes all of the tasks.
func (r *Runner) canRun(job *structs.Job) bool {
	if job == nil {
		return false
	}
	group := job.Group(r.alloc.Group)
	return group != nil && !slices.ContainsFunc(r.tasks, func(t *task) bool { return group.Task(t.name) == nil })
}

// GoOnAlone tells a resumed runner that the server is out of reach, so that it
// waits no longer to hear whether the allocation is still wanted.
func (r *Runner) GoOnAlone() { r.cleared.set() }
