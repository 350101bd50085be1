package structs

import "time"

// AllocReport is what a node says of one of its allocations.
type AllocReport struct {
	ID          string               // of the allocation
	Status      ClientStatus         // any but ClientUnknown
	Description string               // more on that, for people
	Tasks       map[string]TaskState // each with at most 100 events; nil leaves them as they were
	Health      Health               // HealthUnset leaves it as it was
	Endpoints   []Endpoint           // all that it serves now; at most 4,096
	Fallback    *FallbackStatus      // nil leaves it as it was

	// Seq, if not 0, numbers the reports on this allocation: one that is no
	// newer than the last accepted is dropped.
	Seq uint64
	// JobVersion, if given, is the version that Health was judged on: a verdict
	// on any but the allocation's current one is dropped, unless it failed.
	JobVersion *uint64
}

// Copy returns a deep copy.
func (r *AllocReport) Copy() *AllocReport { return deepCopy(r) }

// TaskPhase is how far a task has come.
type TaskPhase string

// The phases of a task.
const (
	TaskPending TaskPhase = "pending" // yet to start, or between restarts
	TaskRunning TaskPhase = "running" // its process runs
	TaskDead    TaskPhase = "dead"    // it has ended, and is not to restart
)

// TaskState is what a node says of one task.
type TaskState struct {
	Phase       TaskPhase   // how far it has come
	Failed      bool        // it ended in failure
	Restarts    int         // how many there have been
	StartedAt   time.Time   // when its latest run began
	FinishedAt  time.Time   // when it ended; zero until then
	LastRestart time.Time   // zero if there has been none
	Events      []TaskEvent // the latest few, oldest first
}

// TaskEvent is one thing that happened to a task.
type TaskEvent struct {
	Type        string    // such as "Started", "Terminated" or "Driver Failure"
	Time        time.Time // by the node's clock
	Message     string    // for people
	ExitCode    int       // if it is about an exit
	Signal      int       // that killed it, or 0
	OutOfMemory bool      // it was killed for passing its memory limit
}
