package structs

// The reasons that a reconciler gives for changing an allocation.
const (
	// StatusAllocNotNeeded stops an allocation whose job was stopped, whose
	// group was removed or whose count was lowered.
	StatusAllocNotNeeded = "alloc not needed due to job update"

	// StatusAllocReconnected stops a replacement because the original came back.
	StatusAllocReconnected = "alloc not needed due to disconnected client reconnect"

	// StatusAllocMigrating stops an allocation that is asked to move.
	StatusAllocMigrating = "alloc is being migrated"

	// StatusAllocUpdating stops an allocation that a new version replaces.
	StatusAllocUpdating = "alloc is being updated due to job update"

	// StatusAllocLost stops an allocation whose node is down or purged.
	StatusAllocLost = "alloc is lost since its node is down"

	// StatusAllocUnknown is the client description inside a disconnect window.
	StatusAllocUnknown = "alloc is unknown since its node is disconnected"

	// StatusAllocInPlace marks an in-place update in a reconciler's result and
	// in a dry run. It is not stored.
	StatusAllocInPlace = "alloc updating in-place"

	// StatusAllocNodeTainted stops a system allocation on a draining node.
	StatusAllocNodeTainted = "alloc not needed as node is tainted"

	// StatusAllocRescheduled stops a failed allocation as it is replaced.
	StatusAllocRescheduled = "alloc was rescheduled because it failed"

	// StatusAllocPreemptedBy, followed by an allocation's ID, evicts another for it.
	StatusAllocPreemptedBy = "Preempted by alloc ID "

	// StatusAllocMissing gives up an allocation that its own node reports as lost.
	StatusAllocMissing = "alloc is lost since its node has no record of it"

	// StatusAllocGangBroken stops what is left of a gang that has lost a member, and has no room for another.
	StatusAllocGangBroken = "alloc is stopped until its whole gang can be placed"
	// StatusAllocOverran stops run-once work that has run for too long.
	StatusAllocOverran = "allocation exceeded max_run_duration"
)

// The descriptions of evaluations that wait.
const (
	// DescBlockedEvalMaxPlan follows plans rejected up to the attempt limit.
	DescBlockedEvalMaxPlan = "created due to placement conflicts"

	// DescBlockedEvalFailedPlacements waits for a node with room.
	DescBlockedEvalFailedPlacements = "created to place remaining allocations"

	// DescBlockedEvalGang waits for room for a whole gang.
	DescBlockedEvalGang = "created to place a gang, which needs room for all its allocations at once"
	// DescBlockedEvalReserved waits behind a reservation.
	DescBlockedEvalReserved = "created to place remaining allocations, as the room is reserved for a job that has waited longer"
	// DescReschedulingFollowupEval waits out a reschedule delay.
	DescReschedulingFollowupEval = "created for delayed rescheduling"

	// DescDisconnectTimeoutFollowupEval waits for a disconnect window to end.
	DescDisconnectTimeoutFollowupEval = "created for delayed disconnect timeout"
)
