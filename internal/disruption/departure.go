package disruption

import (
	"fmt"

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

// Obstacle says why a service's group could not leave some nodes even with room
// to go to, or is empty. What is starting is taken to turn healthy.
func Obstacle(job *structs.Job, group *structs.Group, allocs []*structs.Allocation, leaving func(nodeID string) bool) string {
	size, sound, excused, costs := group.Count, map[int]bool{}, 0, false
	for _, alloc := range allocs {
		if !fillsSlot(job, group, alloc) || !alloc.Live() || alloc.Client == structs.ClientUnknown {
			continue
		}
		if alloc.Job != job { // A raised count may be waiting for promotion.
			size = min(size, alloc.Job.Group(group.Name).Count)
		}
		if alloc.Health != structs.Unhealthy || alloc.Serving() {
			sound[alloc.Index], costs = true, costs || leaving(alloc.NodeID)
		} else if leaving(alloc.NodeID) { // It goes first.
			excused++
		}
	}
	switch down := max(0, size-len(sound)-excused); {
	case costs && !group.Surges() && len(sound) <= group.MinAvailable():
		return fmt.Sprintf("the budget of group %q keeps %d available, and it has %d to count on", group.Name, group.MinAvailable(), len(sound))
	case down >= group.Migrate.MaxParallel:
		return fmt.Sprintf("group %q has %d missing, failed or unhealthy, and migrate.max_parallel is %d", group.Name, down, group.Migrate.MaxParallel)
	}
	return ""
}
