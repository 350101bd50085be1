package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/structs"
)

// OwnAllocation holds the fields that drover adds to an allocation.
type OwnAllocation struct {
	Fallback        *structs.FallbackStatus `json:",omitempty"`
	Handover        string                  `json:",omitempty"` // why it is to stop once its replacement is healthy
	MoveTo          string                  `json:",omitempty"` // the ID of the node that a rebalance is to move it to
	Override        string                  `json:",omitempty"` // what stopped it beyond its group's budget
	CustomResources []structs.CustomClaim   `json:",omitempty"` // only with AllocatedResources
}

var handovers = map[structs.Handover]string{structs.HandoverMigrating: "migrating", structs.HandoverUpdating: "updating"}

func (o AllocStubs) ownFields(a *structs.Allocation) OwnAllocation {
	own := OwnAllocation{Override: a.Override.String()}
	if a.Fallback != nil {
		own.Fallback = &a.Fallback.FallbackStatus
	}
	if a.Handover != structs.HandoverNone && a.Live() {
		own.Handover = handovers[a.Handover]
	}
	if a.Live() {
		own.MoveTo = a.Noted().MoveTo
	}
	if o.Resources && a.Claims != nil {
		own.CustomResources = a.Claims.Custom
	}
	return own
}

// AllocStub is an allocation in a list.
type AllocStub struct {
	api.AllocationListStub
	OwnAllocation
}

// Allocation is a whole allocation.
type Allocation struct {
	api.Allocation
	OwnAllocation

	ownJob *apijob.Job // nil unless its job has fields that Nomad's struct lacks
}

// SetJob gives the allocation its job.
func (a *Allocation) SetJob(job *apijob.Job) {
	if a.Job, a.ownJob = job.Nomad(), nil; job.HasOwnFields() {
		a.ownJob = job
	}
}

// ForJSON returns what to encode, as [apijob.Job.ForJSON] does.
func (a *Allocation) ForJSON() any {
	if a.ownJob == nil {
		return a
	}
	return struct {
		*Allocation
		Job *apijob.Job
	}{a, a.ownJob}
}
