package cli

import (
	"fmt"

	"github.com/hashicorp/nomad/api"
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

func reasonsFor(failure api.AllocationMetric) (reasons []string) {
	available := 0
	for _, nodes := range failure.NodesAvailable {
		available += nodes
	}
	switch {
	case failure.NodesInPool == 0:
		reasons = append(reasons, fmt.Sprintf("node pool %q has no node that is ready and eligible", failure.NodePool))
	case available == 0:
		reasons = append(reasons, fmt.Sprintf("node pool %q has %s, but none in the job's datacenters", failure.NodePool, plural(failure.NodesInPool, "node")))
	}
	for _, rule := range sortedKeys(failure.ConstraintFiltered) {
		reasons = append(reasons, fmt.Sprintf("%s ruled out by: %s", plural(failure.ConstraintFiltered[rule], "node"), rule))
	}
	for _, dimension := range sortedKeys(failure.DimensionExhausted) {
		reasons = append(reasons, fmt.Sprintf("%s without room: %s", plural(failure.DimensionExhausted[dimension], "node"), dimension))
	}
	return reasons
}
