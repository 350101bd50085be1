package structs

import "time"

// DryRun is what submitting a job would do.
type DryRun struct {
	Job      *Job // as it would be stored
	Current  *Job // the version that it would follow, or nil
	Changes  map[string]GroupChanges
	Failures map[string]*PlacementFailure
	Steps    []Step
	Warnings []Problem
	// NextLaunch is when a periodic job would first start a child. The other
	// fields then say what such a child would do, as for a parameterized job.
	NextLaunch time.Time
}

// GroupChanges counts what an evaluation wants for one group, whether or not
// there is room for it.
type GroupChanges struct {
	Place       int
	Stop        int
	Migrate     int
	InPlace     int
	Destructive int
	Canary      int
	Preemptions int // of other jobs' allocations
	Ignore      int
}

// Action is what happens to one allocation.
type Action string

// The actions.
const (
	ActionPlace  Action = "place"
	ActionStop   Action = "stop"
	ActionUpdate Action = "update"
	ActionEvict  Action = "evict"
)

// Step is one change to one allocation, with its reason.
type Step struct {
	Action   Action
	Job      JobKey // the job that is tried, unless the step evicts another's allocation
	AllocID  string // empty for a placement
	Group    string
	Index    int
	NodeName string
	Reason   string
}
