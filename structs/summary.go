package structs

// JobStatus sums up a job's allocations and evaluations in one word.
type JobStatus string

// The statuses of a job.
const (
	JobPending JobStatus = "pending" // runs nothing, and is owed something
	JobRunning JobStatus = "running" // has live allocations, or is a system or parent job that is not stopped
	JobDead    JobStatus = "dead"    // runs nothing, and is owed nothing
)

// JobSummary counts a job's allocations. It always equals a recount of them.
type JobSummary struct {
	Job         JobKey                  // that is counted
	Status      JobStatus               // in one word
	Stable      bool                    // of its current version; see [JobVersion]
	Groups      map[string]GroupSummary // by name
	CreateIndex uint64                  // of the change that created it
	ModifyIndex uint64                  // of the last change to it
}

// GroupSummary counts a group's allocations by client status.
type GroupSummary struct {
	Queued   int // wanted, and waiting for a node
	Starting int // ClientPending
	Running  int // ClientRunning
	Complete int // ClientComplete
	Failed   int // ClientFailed
	Lost     int // ClientLost
	Unknown  int // ClientUnknown
}
