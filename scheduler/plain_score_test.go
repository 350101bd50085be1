package scheduler_test

import (
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// The twin's scores, from the weightiest down.

// past shuns the nodes where an allocation failed, the last most of all, but
// seeks its sticky disk until it has failed there twice.
func past(node *structs.Node, place reconcile.Place) int {
	failures := 0
	for _, retry := range place.Retries {
		if retry.NodeID == node.ID {
			failures++
		}
	}
	switch retries := place.Retries; {
	case place.Group.Disk.Sticky && place.Previous != nil && place.Previous.NodeID == node.ID && failures < 2:
		return 1
	case len(retries) > 0 && retries[len(retries)-1].NodeID == node.ID:
		return -2
	case failures > 0:
		return -1
	}
	return 0
}

// wanted is the weights of the affinities met, less each spread's weight for
// every allocation that the node's value is over its due. It is in hundredths.
func (p *plain) wanted(node *structs.Node, group *structs.Group) (sum int) {
	for _, affinity := range slices.Concat(p.job.Affinities, group.Affinities, group.Tasks[0].Affinities) {
		if meets(node, affinity.Constraint) {
			sum += 100 * affinity.Weight
		}
	}
	for _, spread := range slices.Concat(p.job.Spreads, group.Spreads) {
		share, duePercent := shareOf(spread, node)
		has := p.count(p.held, func(a *structs.Allocation, on *structs.Node) bool {
			theirs, _ := shareOf(spread, on)
			return a.Job == p.job && a.Group == group.Name && theirs == share
		})
		sum -= spread.Weight * (100*has - duePercent*group.Count)
	}
	return sum
}

// shareOf names the share that a node counts towards, and says what it is due.
func shareOf(spread structs.Spread, node *structs.Node) (name string, duePercent int) {
	const lastResort = -100 // as if a whole group were there already
	value, found := node.Resolve(spread.Attribute)
	if !found {
		return "(missing)", lastResort
	}
	if len(spread.Targets) == 0 {
		return value, 0
	}
	dues, rest := map[string]int{}, 100
	for _, target := range spread.Targets {
		dues[target.Value], rest = target.Percent, rest-target.Percent
	}
	if _, given := dues["*"]; !given {
		dues["*"] = rest
	}
	if _, named := dues[value]; !named {
		value = "*"
	}
	if dues[value] == 0 {
		return value, lastResort
	}
	return value, dues[value]
}

// local is the algorithm's liking for what would be left free, lowered by the node's copies of the group.
func (p *plain) local(node *structs.Node, group *structs.Group, free structs.Size) int {
	const one = 1 << 16
	share := func(part, whole int) int { return part * (1 << 40 / whole) >> 24 } // rounded as the scheduler rounds
	cpu, memory := share(free.CPU, node.Allocatable().CPU), share(free.MemoryMB, node.Allocatable().MemoryMB)
	fit := (cpu*cpu + memory*memory) / (2 * one)
	if p.algorithm == structs.AlgorithmBinpack {
		fit = one - fit
	}
	copies := p.count(p.held, func(a *structs.Allocation, on *structs.Node) bool { return on == node && a.Group == group.Name })
	if copies == 0 {
		return fit
	}
	return fit/(copies+1) - one*(copies+1)/group.Count
}
