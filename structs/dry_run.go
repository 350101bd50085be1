package structs

import "time"

// DryRun is what submitting a job would do.
type DryRun struct {
	Job      *Job                         // as it would be stored
	Current  *Job                         // the version that it would follow, or nil
	Changes  map[string]GroupChanges      // by group
	Failures map[string]*PlacementFailure // by group: why some allocations would find no node
	Steps    []Step                       // what would happen to each allocation, in order
	Warnings []Problem                    // about what will have no effect
	// NextLaunch is when a periodic job would first start a child. The other
	// fields then say what such a child would do, as for a parameterized job.
	NextLaunch time.Time
}

// GroupChanges counts what an evaluation wants for one group, whether or not
// there is room for it.
type GroupChanges struct {
	Place       int // new allocations, and replacements of failed or lost ones
	Stop        int // stopped, other than to be moved or updated
	Migrate     int // moved to another node
	InPlace     int // updated as they run
	Destructive int // replaced by the new version
	Canary      int // started as canaries
	Preemptions int // of other jobs' allocations
	Ignore      int // left as they are
}

// Action is what happens to one allocation.
type Action string

// The actions.
const (
	ActionPlace  Action = "place"  // start a new one
	ActionStop   Action = "stop"   // stop it
	ActionUpdate Action = "update" // update it in place
	ActionEvict  Action = "evict"  // preempt it
)

// Step is one change to one allocation, with its reason.
type Step struct {
	Action   Action // what happens
	Job      JobKey // the job that is tried, unless the step evicts another's allocation
	AllocID  string // empty for a placement
	Group    string // of the allocation
	Index    int    // likewise
	NodeName string // where it is, or would go
	Reason   string // empty for a placement
}
