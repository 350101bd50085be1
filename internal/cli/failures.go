package cli

import (
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// printFailures says, for each group, why some of its allocations were not placed.
func (s *session) printFailures(failures map[string]*wire.Failure) {
	for _, name := range sortedKeys(failures) {
		failure := valueOf(failures[name])
		s.out.Linef("Group %q: cannot place %s", name, words.Count(failure.CoalescedFailures+1, "allocation"))
		for _, reason := range reasonsFor(failure) {
			s.out.Linef("  * %s", reason)
		}
	}
}

func reasonsFor(failure wire.Failure) []string {
	return diagnose.Reasons(&structs.PlacementFailure{
		NodePool: failure.NodePool, NodesInPool: failure.NodesInPool, NodesAvailable: failure.NodesAvailable,
		Filtered: failure.ConstraintFiltered, Exhausted: failure.DimensionExhausted, Held: failure.Held,
	})
}

// whenPlaced ends a sentence about a blocked evaluation.
func (s *session) whenPlaced(blockedID string) string {
	blocked, _ := s.watchEval(blockedID).next(0) // A failure only costs the detail.
	switch valueOf(blocked).Cause {
	case structs.WaitGang:
		return "as soon as there is room for the whole gang"
	case structs.WaitReserved:
		return "as soon as there is room that is not reserved"
	case structs.WaitQuota:
		return "as soon as the quota allows"
	case structs.WaitDependency:
		return "once the job's dependencies are met"
	case structs.WaitTimedOut:
		return "only if the job is run again"
	case structs.WaitConcurrency:
		return "when its turn comes"
	default:
		return "as soon as a node can take it"
	}
}
