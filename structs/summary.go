package structs

// JobStatus sums up a job's allocations and evaluations in one word.
type JobStatus string

// The statuses of a job.
const (
	JobPending JobStatus = "pending" // runs nothing, and is owed something
	JobRunning JobStatus = "running"
	JobDead    JobStatus = "dead" // runs nothing, and is owed nothing
)

// JobSummary counts a job's allocations. It always equals a recount of them.
type JobSummary struct {
	Job         JobKey
	Status      JobStatus
	Stable      bool // of its current version; see [JobVersion]
	Groups      map[string]GroupSummary
	CreateIndex uint64
	ModifyIndex uint64
}

// GroupSummary counts a group's allocations by client status.
type GroupSummary struct {
	Queued   int // wanted, and waiting for a node
	Starting int
	Running  int
	Complete int
	Failed   int
	Lost     int
	Unknown  int
}
