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
	DryRun bool          // work out the moves, and make none
}

// Rebalance is the moves that a request comes to. They are made at the pace of each
// group's migrate block and budget, and one whose place has gone by then is dropped.
type Rebalance struct {
	Goal    RebalanceGoal // that was pursued
	Moves   []Move        // none if nothing can be bettered
	Emptied []string      // the names of the nodes that will be left with only system jobs
	Skipped []Problem     // the groups that cannot move, and why
	Receipt Receipt       // zero in a dry run
}

// Move is one allocation that has a better place to go.
type Move struct {
	AllocID          string // that is replaced
	Job              JobKey // that it belongs to
	Name             string // as in [Allocation.Name]
	FromID, FromName string // its node
	ToID, ToName     string // the better one
	Reason           string // for people
}

// Validate returns an [*Error] of kind [ErrInvalid] that lists the request's problems, or nil.
func (r *RebalanceRequest) Validate() error {
	var c checker
	oneOf(&c, "Goal", r.Goal, "", GoalRules, GoalPack)
	return c.verdict("the request to rebalance", "")
}
