package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// placementFailures leaves out a per-node group that merely suits no node, unless the job runs nothing.
func (s *standing) placementFailures(runsNothing bool) (obstacles []diagnosis.Obstacle) {
	eval := s.lastDecision()
	if eval == nil {
		return nil
	}
	for _, group := range slices.Sorted(maps.Keys(eval.Failures)) {
		if failure := eval.Failures[group]; failure.Unplaced > 0 || runsNothing {
			obstacles = append(obstacles, saying(diagnosis.Obstacle{Kind: diagnosis.KindPlacement, Group: group}, "%s", failureText(group, failure)))
		}
	}
	return obstacles
}

func failureText(group string, failure *structs.PlacementFailure) string {
	return fmt.Sprintf("group %q cannot place %s: %s", group, words.Count(max(1, failure.Unplaced), "allocation"), strings.Join(Reasons(failure), "; "))
}

// Reasons words why some allocations of a group were not placed.
func Reasons(failure *structs.PlacementFailure) (reasons []string) {
	available := 0
	for _, nodes := range failure.NodesAvailable {
		available += nodes
	}
	if failure.Held != "" {
		reasons = append(reasons, failure.Held)
	}
	switch {
	case failure.NodesInPool == 0 && failure.Held != "": // No node was looked at.
	case failure.NodesInPool == 0:
		reasons = append(reasons, fmt.Sprintf("node pool %q has no node that is ready and eligible", failure.NodePool))
	case available == 0:
		reasons = append(reasons, fmt.Sprintf("node pool %q has %s, but none in the job's datacenters", failure.NodePool, words.Count(failure.NodesInPool, "node")))
	}
	for _, rule := range slices.Sorted(maps.Keys(failure.Filtered)) {
		reasons = append(reasons, fmt.Sprintf("%s ruled out by: %s", words.Count(failure.Filtered[rule], "node"), rule))
	}
	for _, dimension := range slices.Sorted(maps.Keys(failure.Exhausted)) {
		reasons = append(reasons, fmt.Sprintf("%s without room: %s", words.Count(failure.Exhausted[dimension], "node"), dimension))
	}
	return reasons
}

// waitingEvals lists those that are blocked or delayed.
func (s *standing) waitingEvals() (obstacles []diagnosis.Obstacle) {
	for _, eval := range s.evals {
		switch {
		case eval.Status == structs.EvalBlocked && (eval.Cause.Gated() || eval.Cause == structs.WaitQuota): // The failures have the words.
			obstacles = append(obstacles, obstaclef(diagnosis.KindEvaluation, "evaluation %s is blocked (%s)", words.ShortID(eval.ID), eval.Cause))
		case eval.Status == structs.EvalBlocked:
			obstacles = append(obstacles, obstaclef(diagnosis.KindEvaluation, "evaluation %s is blocked: %s", words.ShortID(eval.ID), eval.Description))
		case eval.Open() && !isDue(eval):
			obstacles = append(obstacles, obstaclef(diagnosis.KindEvaluation, "evaluation %s waits until %s: %s",
				words.ShortID(eval.ID), eval.WaitUntil.UTC().Format(time.RFC3339), eval.Description))
		}
	}
	return obstacles
}
