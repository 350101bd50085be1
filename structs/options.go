package structs

// ReadOptions qualifies a read that never blocks. The zero value asks the leader.
type ReadOptions struct {
	// Stale lets the server that is called answer from its own state, even with no leader.
	Stale bool
}

// WriteOptions qualifies the writing or deleting of a record. The zero value writes unconditionally.
type WriteOptions struct {
	// IfModifyIndex, if given, refuses the write with [ErrConflict] unless the
	// record has this ModifyIndex. 0 demands that there is no record yet.
	IfModifyIndex *uint64
}

// EvaluateOptions qualifies a request to evaluate a job. The zero value changes nothing about the job's allocations.
type EvaluateOptions struct {
	// RetryFailed reschedules failed allocations at once, unless their policy allows no attempt.
	RetryFailed bool
}

// StopAllocationOptions qualifies the stopping of an allocation. The zero value stops it as its job describes.
type StopAllocationOptions struct {
	// NoShutdownDelay has the node skip the group's and the tasks' shutdown_delay,
	// or what is left of them if the allocation is stopping already.
	NoShutdownDelay bool
}

// PromoteOptions qualifies the promotion of a deployment. The zero value promotes every group.
type PromoteOptions struct {
	// Groups, if any, are the only ones to promote.
	Groups []string
}

// CancelDrainOptions qualifies the canceling of a drain. The zero value leaves the node ineligible.
type CancelDrainOptions struct {
	// MarkEligible opens the node to placements again.
	MarkEligible bool
}

// DeleteVolumeOptions qualifies the deleting of a volume or of a snapshot of one.
// The zero value has its node delete the data, however long that node is away.
type DeleteVolumeOptions struct {
	// Force forgets one whose node is down, disconnected or purged, and leaves its data there.
	Force bool
}

// Eligibility says whether an operator allows new placements on a node.
type Eligibility string

const (
	// NodeEligible allows new placements.
	NodeEligible Eligibility = "eligible"
	// NodeIneligible forbids them. What the node already runs stays.
	NodeIneligible Eligibility = "ineligible"
)

// Validate returns an error of kind [ErrInvalid] unless e is one of the two constants.
func (e Eligibility) Validate() error {
	if e != NodeEligible && e != NodeIneligible {
		return ErrInvalid.Withf("Eligibility: %.80q is not %q or %q", string(e), NodeEligible, NodeIneligible)
	}
	return nil
}
