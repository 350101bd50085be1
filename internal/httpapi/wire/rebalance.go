package wire

import (
	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// RebalanceRequest asks for allocations to be moved to better nodes.
type RebalanceRequest struct {
	JobID  string // empty for every service
	Goal   structs.RebalanceGoal
	DryRun bool
}

// Rebalance is the moves that a request comes to.
type Rebalance struct {
	Goal    structs.RebalanceGoal
	DryRun  bool
	Moves   []Move
	Emptied []string // the names of nodes
	Skipped []string // a line for each group that cannot move
	EvalIDs []string
	Index   uint64
}

// Move is one allocation that has a better place to go.
type Move struct {
	AllocID, Name            string
	Namespace, JobID         string
	FromNodeID, FromNodeName string
	ToNodeID, ToNodeName     string
	Reason                   string
}

// FromRebalance returns a rebalance, none of whose lists is null.
func FromRebalance(r *structs.Rebalance, dryRun bool) *Rebalance {
	return &Rebalance{
		Goal: r.Goal, DryRun: dryRun, Moves: orEmpty(convert.List(r.Moves, fromMove)), Emptied: orEmpty(r.Emptied),
		Skipped: orEmpty(convert.List(r.Skipped, structs.Problem.String)), EvalIDs: orEmpty(r.Receipt.EvalIDs), Index: r.Receipt.Index,
	}
}

func fromMove(m structs.Move) Move {
	return Move{
		AllocID: m.AllocID, Name: m.Name, Namespace: m.Job.Namespace, JobID: m.Job.ID,
		FromNodeID: m.FromID, FromNodeName: m.FromName, ToNodeID: m.ToID, ToNodeName: m.ToName, Reason: m.Reason,
	}
}
