package structs

// RebalanceGoal is what a rebalance is for.
type RebalanceGoal string

// The goals.
const (
	GoalRules RebalanceGoal = "rules" // restore constraints and spreads, with the fewest moves
	GoalPack  RebalanceGoal = "pack"  // empty as many nodes as possible
)

// RebalanceRequest asks for the allocations of services to be moved to better nodes.
type RebalanceRequest struct {
	Job    JobKey        // with no ID, every service of every namespace
	Goal   RebalanceGoal // the default is GoalRules
	DryRun bool
}

// Rebalance is the moves that a request comes to. They are made at the pace of each
// group's migrate block and budget, and one whose place has gone by then is dropped.
type Rebalance struct {
	Goal    RebalanceGoal
	Moves   []Move
	Emptied []string // the names of the nodes that will be left with only system jobs
	Skipped []Problem
	Receipt Receipt // zero in a dry run
}

// Move is one allocation that has a better place to go.
type Move struct {
	AllocID          string
	Job              JobKey
	Name             string // as in [Allocation.Name]
	FromID, FromName string
	ToID, ToName     string
	Reason           string
}

// Validate returns an [*Error] of kind [ErrInvalid] that lists the request's problems, or nil.
func (r *RebalanceRequest) Validate() error {
	var c checker
	oneOf(&c, "Goal", r.Goal, "", GoalRules, GoalPack)
	return c.verdict("the request to rebalance", "")
}
