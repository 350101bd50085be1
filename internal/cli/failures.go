package cli

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/client/appdriver/diagnose"
	"github.com/drover-sched/drover/structs"
)

// printFailures says, for each group, why some of its allocations found no node.
func (s *session) printFailures(failures map[string]*api.AllocationMetric) {
	for _, name := range sortedKeys(failures) {
		failure := valueOf(failures[name])
		s.out.linef("Group %q: cannot place %s", name, plural(failure.CoalescedFailures+1, "allocation"))
		for _, reason := range reasonsFor(failure) {
			s.out.linef("  * %s", reason)
		}
	}
}

func reasonsFor(failure api.AllocationMetric) []string {
	return diagnose.Reasons(&structs.PlacementFailure{
		NodePool: failure.NodePool, NodesInPool: failure.NodesInPool, NodesAvailable: failure.NodesAvailable,
		Filtered: failure.ConstraintFiltered, Exhausted: failure.DimensionExhausted,
	})
}
