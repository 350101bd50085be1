package disruption

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

// Departure says whether a group's allocations are to leave a node.
type Departure uint8

// The departures.
const (
	Stay       Departure = iota
	IfRoom               // each stops only in the commit that places its replacement
	Regardless           // a person has asked for it, so they stop even if they must then wait for room
)

// From returns the departure of a job's allocation from its node, which may be nil. The
// offer, which may be nil too, is the job's in that node's window.
func From(node *structs.Node, job *structs.Job, alloc *structs.Allocation, offer *structs.Offer) Departure {
	switch {
	case node.Draining():
		return Regardless
	case !Consents(node, job, offer):
		return Stay
	case !offer.Automatic:
		return Regardless
	case job.Type.RunsOnce() || job.Group(alloc.Group).NeedsConsent() || OnlyWorksThere(job, alloc): // The answer is out of date.
		return Stay
	}
	return IfRoom
}

// OnlyWorksThere reports whether an allocation fell back from the version that its replacement would run.
func OnlyWorksThere(job *structs.Job, alloc *structs.Allocation) bool {
	return alloc.FellBack() && alloc.Job.ModifyIndex == job.ModifyIndex
}

// Consents reports whether a job has accepted an offer in a window that has started on a node.
func Consents(node *structs.Node, job *structs.Job, offer *structs.Offer) bool {
	return node != nil && node.Maintenance.Open && offer != nil && offer.Status == structs.OfferAccept && offer.JobIndex == job.CreateIndex
}

// RunsUntil returns when an allocation reaches its max_run_duration, or the
// zero time if it is not running against one.
func RunsUntil(alloc *structs.Allocation) time.Time {
	if !alloc.Job.Type.RunsOnce() || !alloc.Live() || alloc.StartTime.IsZero() {
		return time.Time{}
	}
	if limit := alloc.Job.Group(alloc.Group).MaxRunDuration; limit > 0 {
		return alloc.StartTime.Add(limit)
	}
	return time.Time{}
}
