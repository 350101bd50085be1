package structs

// WaitCause is what a blocked evaluation waits for.
type WaitCause string

// The causes.
const (
	WaitRoom        WaitCause = "room"        // a node that suits it and has room
	WaitGang        WaitCause = "gang"        // room for all of its allocations at once
	WaitReserved    WaitCause = "reserved"    // there is room, but it is kept for a longer waiter
	WaitQuota       WaitCause = "quota"       // its namespace's
	WaitDependency  WaitCause = "dependency"  // another job
	WaitTimedOut    WaitCause = "timed-out"   // to be submitted again, as a dependency was not met in time
	WaitConcurrency WaitCause = "concurrency" // a turn under its parent's MaxConcurrent
	WaitConflict    WaitCause = "conflict"    // its plans were rejected, and it is about to try again
)

// ForRoom reports whether freed room could end the wait.
func (c WaitCause) ForRoom() bool { return c == WaitRoom || c == WaitGang || c == WaitReserved }

// Gated reports whether the job may not even ask for room yet.
func (c WaitCause) Gated() bool {
	return c == WaitDependency || c == WaitTimedOut || c == WaitConcurrency
}

// Queue is the jobs that wait, and the namespaces that they wait in.
type Queue struct {
	Entries    []QueueEntry     // in the order in which freed room is offered, and then those that are gated
	Namespaces []NamespaceUsage // in order of name
}

// QueueEntry is one job with a blocked evaluation.
type QueueEntry struct {
	Position   int         // from 1
	Evaluation *Evaluation // says who waits, since when and for what
	Reserved   []string    // the names of the nodes on which room is kept for it, in order
}
