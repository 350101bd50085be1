package state

import (
	"maps"
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// jobRow is all that is known under one job ID. It outlives a purged job for
// as long as allocations or evaluations refer to it.
type jobRow struct {
	key         structs.JobKey
	versions    []jobVersion // newest first; none once purged
	allocs      refList
	evals       refList
	deployments refList
	launched    time.Time     // see SetLaunched
	gate        *structs.Gate // nil if it has never had one
	index       uint64        // of the last change to any of these

	// These are counted as the records change, and are not stored.
	groups    map[string]structs.GroupSummary // but for Queued
	live      int
	exited    int // service allocations that ended unasked, and are yet to be replaced
	openEvals []Position

	queued map[string]int         // as of the last plan; replaced whole
	claims []*structs.VolumeClaim // replaced whole
}

type jobVersion struct {
	job    *structs.Job
	source *structs.JobSource
	stable bool
}

// revertible reports whether auto_revert may go back to the version.
func (v jobVersion) revertible() bool { return v.stable && !v.job.Stop }

func (r *jobRow) clip() {
	r.allocs.clip()
	r.evals.clip()
	r.deployments.clip()
}

func (r *jobRow) detach() {
	r.groups = maps.Clone(r.groups)
	r.openEvals = append([]Position(nil), r.openEvals...)
}

// current returns the latest version, or nil.
func (r *jobRow) current() *structs.Job {
	if r == nil || len(r.versions) == 0 {
		return nil
	}
	return r.versions[0].job
}

// owns tells an allocation of this job from one of a purged job of the same ID.
func (r *jobRow) owns(alloc *structs.Allocation) bool {
	job := r.current()
	return job != nil && job.CreateIndex == alloc.Job.CreateIndex
}

// count adds an allocation to the summary (by 1) or takes it out (by -1).
func (r *jobRow) count(alloc *structs.Allocation, by int) {
	if !r.owns(alloc) {
		return
	}
	if alloc.Live() {
		r.live += by
	}
	if r.owesReplacement(alloc) {
		r.exited += by
	}
	if r.groups == nil {
		r.groups = map[string]structs.GroupSummary{}
	}
	summary := r.groups[alloc.Group]
	*counterFor(&summary, alloc.Client) += by
	r.groups[alloc.Group] = summary
}

// owesReplacement reports whether an allocation that exited keeps its service from
// being dead. A canary, or one that ran before the job was last stopped, may be owed nothing.
func (r *jobRow) owesReplacement(alloc *structs.Allocation) bool {
	return alloc.ExitedUnasked() && alloc.Job.Type == structs.JobTypeService && !alloc.Canary && alloc.Job.Version >= r.current().StartVersion
}

func counterFor(summary *structs.GroupSummary, status structs.ClientStatus) *int {
	switch status {
	case structs.ClientPending:
		return &summary.Starting
	case structs.ClientRunning:
		return &summary.Running
	case structs.ClientComplete:
		return &summary.Complete
	case structs.ClientFailed:
		return &summary.Failed
	case structs.ClientLost:
		return &summary.Lost
	default:
		return &summary.Unknown
	}
}

func (r *jobRow) status() structs.JobStatus {
	job := r.current()
	switch {
	case r.live > 0, (job.Type == structs.JobTypeSystem || job.IsParent()) && !job.Stop:
		return structs.JobRunning
	case job.Stop:
	case len(r.openEvals) > 0, r.exited > 0 && slices.ContainsFunc(job.Groups, func(g *structs.Group) bool { return g.Count > 0 }):
		return structs.JobPending
	}
	return structs.JobDead
}

func (r *jobRow) summary() *structs.JobSummary {
	job := r.current()
	groups := make(map[string]structs.GroupSummary, len(job.Groups))
	for name, counted := range r.groups {
		if counted != (structs.GroupSummary{}) {
			groups[name] = counted
		}
	}
	for _, group := range job.Groups {
		counted := groups[group.Name]
		counted.Queued = r.queued[group.Name]
		groups[group.Name] = counted
	}
	return &structs.JobSummary{
		Job: r.key, Status: r.status(), Stable: r.versions[0].stable, Groups: groups,
		CreateIndex: job.CreateIndex, ModifyIndex: r.index,
	}
}

// nodeRow is all that is known under one node ID. It outlives a purged node
// for as long as allocations refer to it.
type nodeRow struct {
	id         string
	node       *structs.Node // nil once purged
	secretHash []byte
	allocs     refList
	index      uint64 // of the last change to its allocations
	// These are counted as they change, and not stored.
	usage  structs.Usage
	tenure Tenure
}
