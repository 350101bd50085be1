package structs

// DryRun is what submitting a job would do.
type DryRun struct {
	Job      *Job // as it would be stored
	Current  *Job // the version that it would follow, or nil
	Changes  map[string]GroupChanges
	Failures map[string]*PlacementFailure
	Steps    []Step
	Warnings []Problem
}

// GroupChanges counts what an evaluation wants for one group, whether or not
// there is room for it.
type GroupChanges struct {
	Place       int
	Stop        int
	Migrate     int
	InPlace     int
	Destructive int
	Ignore      int
}

// Action is what happens to one allocation.
type Action string

// The actions.
const (
	ActionPlace  Action = "place"
	ActionStop   Action = "stop"
	ActionUpdate Action = "update"
)

// Step is one change to one allocation, with its reason.
type Step struct {
	Action   Action
	Group    string
	Index    int
	NodeName string
	Reason   string
}
