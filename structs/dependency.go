package structs

import "time"

// Dependency keeps a job from starting until another of its namespace has come far enough.
type Dependency struct {
	Job     string        // its ID; it need not exist yet
	Until   Milestone     // the default is UntilHealthy
	Timeout time.Duration // after which the job does not start unless it is submitted again; 0 means never
}

// Milestone is how far a job must come.
type Milestone string

// The milestones.
const (
	UntilStarted  Milestone = "started"  // an allocation of each group has started
	UntilHealthy  Milestone = "healthy"  // all its allocations are running and healthy
	UntilComplete Milestone = "complete" // all its work has succeeded
)

// Gate is what stands between a job and its start. The zero value is open.
type Gate struct {
	Shut   bool         // until its dependencies are met
	Since  time.Time    // when their timeouts began to run
	Met    []Dependency // without their timeouts; these stay met for as long as the job exists
	Queued bool         // until its parent's MaxConcurrent gives it a turn
}
