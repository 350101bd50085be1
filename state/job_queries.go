package state

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Job returns the current version of a job.
func (v *View) Job(key structs.JobKey) *structs.Job { return v.jobs.get(key).current() }

// JobHistory returns the versions of a job that are kept, newest first.
func (v *View) JobHistory(key structs.JobKey) (history []structs.JobVersion) {
	for _, version := range orZero(v.jobs.get(key)).versions {
		history = append(history, structs.JobVersion{Job: version.job, Stable: version.stable})
	}
	return history
}

// JobStable reports whether a job's current version is stable.
func (v *View) JobStable(key structs.JobKey) bool {
	r := v.jobs.get(key)
	return r.current() != nil && r.versions[0].stable
}

// Launched returns the time up to which a periodic job's schedule has been
// served, or the zero time if it has never fallen due.
func (v *View) Launched(key structs.JobKey) time.Time { return orZero(v.jobs.get(key)).launched }

// Gate returns what stands between a job and its start, or nil if nothing ever has.
func (v *View) Gate(key structs.JobKey) *structs.Gate {
	if r := v.jobs.get(key); r != nil {
		return r.gate
	}
	return nil
}

// JobSource returns the text that a version was read from, if it came with one.
func (v *View) JobSource(key structs.JobKey, version uint64) *structs.JobSource {
	for _, kept := range orZero(v.jobs.get(key)).versions {
		if kept.job.Version == version {
			return kept.source
		}
	}
	return nil
}

// JobStatus returns a job's status, or "" if there is no such job.
func (v *View) JobStatus(key structs.JobKey) structs.JobStatus {
	if r := v.jobs.get(key); r.current() != nil {
		return r.status()
	}
	return ""
}

// JobSummary returns a job's status and its counts.
func (v *View) JobSummary(key structs.JobKey) *structs.JobSummary {
	if r := v.jobs.get(key); r.current() != nil {
		return r.summary()
	}
	return nil
}

// Queued returns how many allocations of each of a job's groups wait for a node.
func (v *View) Queued(key structs.JobKey) map[string]int { return orZero(v.jobs.get(key)).queued }

// JobAllocations returns the allocations under a job's ID, oldest first. Those
// of a purged job are among them until they finish.
func (v *View) JobAllocations(key structs.JobKey) []*structs.Allocation {
	return v.allocs.collect(orZero(v.jobs.get(key)).allocs)
}

// JobEvaluations returns the evaluations under a job's ID, oldest first.
func (v *View) JobEvaluations(key structs.JobKey) []*structs.Evaluation {
	return v.evals.collect(orZero(v.jobs.get(key)).evals)
}

// OpenEvaluations returns a job's pending and blocked evaluations, oldest first.
func (v *View) OpenEvaluations(key structs.JobKey) []*structs.Evaluation {
	return v.evals.collect(refList{positions: orZero(v.jobs.get(key)).openEvals})
}

// JobDeployments returns a job's deployments, oldest first.
func (v *View) JobDeployments(key structs.JobKey) []*structs.Deployment {
	return v.deployments.collect(orZero(v.jobs.get(key)).deployments)
}

// LatestDeployment returns a job's newest deployment, which may be of an earlier version.
func (v *View) LatestDeployment(key structs.JobKey) *structs.Deployment {
	for _, at := range slices.Backward(orZero(v.jobs.get(key)).deployments.positions) {
		if d := v.deployments.at(at); d != nil {
			return d
		}
	}
	return nil
}
