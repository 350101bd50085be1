package scheduler

import (
	"time"

	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Input is what an evaluation needs of the state, besides the [Fleet]. Its
// records never change, so the state may move on while it is scheduled.
type Input struct {
	// These are set by [Gather].
	Key        structs.JobKey
	Job        *structs.Job            // nil if it was purged
	Deployment *structs.Deployment     // of that version, if it has one
	Allocs     []*structs.Allocation   // all under that key, oldest first
	Claims     []*structs.VolumeClaim  // on sticky volumes
	Config     structs.SchedulerConfig // with the overrides of the job's pool
	StateIndex uint64                  // of the state that they were read from

	Now    time.Time     // required
	NewID  func() string // required; makes the IDs of allocations and deployments
	EvalID string        // for the plan to name

	// Others is the view of a snapshot, in which to look up other jobs' allocations.
	// Without it nothing is preempted, and volumes are taken to have no writers yet.
	// It may be left out unless [Input.NeedsOthers].
	Others *state.View
	// Offers is the job's, by maintenance window.
	Offers map[string]*structs.Offer

	// These are all nil for a job that only the room on the nodes limits.
	Block       *Block               // keeps it from placing anything
	Allowance   *structs.Holdings    // what its namespace's quota leaves
	Turn        *structs.Holdings    // what it may take before another namespace goes first
	Reservation *structs.Reservation // another job's, that binds it

	// Reserves asks for a reservation of its own, for whatever finds no room.
	Reserves bool

	vacating *vacating // nil unless this is a trial
	witness  *witness  // nil unless this is a diagnosis
}

// Block keeps a job from placing anything, as an unmet dependency does.
type Block struct {
	Cause structs.WaitCause // that its blocked evaluation gives
	Why   string            // for people
}

// Gather reads the input for a job, or for a proposed version of it. The job is
// nil if it was purged. The caller must set Now and NewID.
func Gather(view *state.View, key structs.JobKey, job *structs.Job) Input {
	in := Input{Key: key, Job: job, Allocs: view.JobAllocations(key), Config: view.SchedulerConfig(), StateIndex: view.Index()}
	if job != nil {
		in.Claims = view.JobVolumeClaims(key)
		in.Config = in.Config.In(view.NodePool(job.NodePool))
		if d := view.LatestDeployment(key); d != nil && d.JobIndex == job.ModifyIndex {
			in.Deployment = d
		}
	}
	return in
}

// NeedsOthers reports whether the plan may depend on other jobs' allocations: because
// the job preempts, has volumes in any version that runs, or is being rebalanced.
func (in *Input) NeedsOthers() bool {
	if in.Preempts() || volumeuse.Any(in.Job) {
		return true
	}
	checked := in.Job
	for _, alloc := range in.Allocs {
		if alloc.Job != checked && volumeuse.Any(alloc.Job) || alloc.Noted().MoveTo != "" && alloc.Live() {
			return true
		}
		checked = alloc.Job
	}
	return false
}

// allocsOn returns a node's allocations, of every job, as far as the input knows them.
func (in *Input) allocsOn(nodeID string) []*structs.Allocation {
	if in.Others == nil {
		return nil
	}
	return in.Others.NodeAllocations(nodeID)
}
