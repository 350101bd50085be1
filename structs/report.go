package structs

import "time"

// AllocReport is what a node says of one of its allocations.
type AllocReport struct {
	ID          string
	Status      ClientStatus
	Description string
	Tasks       map[string]TaskState // nil leaves them as they were
	Health      Health               // HealthUnset leaves it as it was
	Endpoints   []Endpoint           // all that it serves now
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
	TaskPending TaskPhase = "pending"
	TaskRunning TaskPhase = "running"
	TaskDead    TaskPhase = "dead"
)

// TaskState is what a node says of one task.
type TaskState struct {
	Phase       TaskPhase
	Failed      bool
	Restarts    int
	StartedAt   time.Time
	FinishedAt  time.Time
	LastRestart time.Time
	Events      []TaskEvent // the latest few, oldest first
}

// TaskEvent is one thing that happened to a task.
type TaskEvent struct {
	Type        string // such as "Started", "Terminated" or "Driver Failure"
	Time        time.Time
	Message     string
	ExitCode    int
	Signal      int
	OutOfMemory bool
}
