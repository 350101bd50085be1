package check

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is invariant 24. The pace of a rebalance is for 4 to judge, and its budgets for 17.

// followsPlan reports whether an allocation, as the scheduler saw it, is replaced on the node that a rebalance chose.
func (s *step) followsPlan(a *alloc) bool {
	return some(s.placed, func(next *alloc) bool { return next.Previous == a.ID && next.NodeID == a.Noted().MoveTo })
}

func (c *Checker) checkPlannedMoves(s *step) {
	for _, a := range s.displaced(structs.HandoverMigrating) {
		otherCause := a.Wish != structs.WishNone || s.Basis.Node(a.NodeID).Draining() || consent(s.Basis, a, s.PlannedAt) != nil
		switch {
		case a.Noted().MoveTo == "" || otherCause:
		case s.followsPlan(a):
			c.Tally["move for a rebalance"]++
		default:
			c.failf(24, "%s was moved, and not to %s", describe(a), a.Noted().MoveTo)
		}
	}
}

// awaitsClearing reports whether a move waits for another off its node, and that not in a circle.
func awaitsClearing(s *state.Snapshot, a *alloc) bool {
	var leadsOut func(from *alloc, seen []string) bool
	leadsOut = func(from *alloc, seen []string) bool {
		movers := where(s.NodeAllocations(from.Noted().MoveTo), func(b *alloc) bool { return b.Live() && b.Noted().MoveTo != "" })
		if g := groupOf(s, from.Job.Key(), from.Group); from != a && (g.atFloor() || g.tooFewToMove() || len(s.Queued(g.key)) > 0) {
			return true
		}
		return some(movers, func(b *alloc) bool {
			return !slices.Contains(seen, b.ID) && leadsOut(b, append(slices.Clip(seen), b.ID))
		})
	}
	return leadsOut(a, []string{a.ID})
}

// Rebalance checks the moves that were planned in a state, as if they had all been made.
func (c *Checker) Rebalance(s *state.Snapshot, planned *structs.Rebalance) {
	targets := map[string]string{}
	for _, move := range planned.Moves {
		targets[move.AllocID] = move.ToID
	}
	moved := func(allocs []*alloc) (after []*alloc) {
		for _, a := range where(allocs, func(a *alloc) bool { return a.Live() && a.Next == "" }) {
			after = append(after, new(*a))
			after[len(after)-1].NodeID = cmp.Or(targets[a.ID], a.NodeID)
		}
		return after
	}
	for _, move := range planned.Moves {
		a, node := s.Allocation(move.AllocID), s.Node(move.ToID)
		g := groupOf(s, move.Job, a.Group)
		others := where(moved(s.JobAllocations(move.Job)), func(b *alloc) bool { return b.ID != a.ID })
		if cause := cmp.Or(unsuited(g.job, g.spec, node), crowded(s, g.job, g.spec, node, others)); cause != "" || !node.Schedulable() {
			c.failf(24, "%s is to move to %s, in spite of %s", describe(a), node.Name, cmp.Or(cause, "its state"))
		}
		c.checkGain(g, planned.Goal, where(g.allocs, func(a *alloc) bool { return a.Live() && a.Next == "" }), moved(g.allocs))
	}
	for node := range s.Nodes("") {
		stays := func(a *alloc) bool {
			return a.Live() && !outgoing(a) && a.Job.Type != structs.JobTypeSystem && targets[a.ID] == ""
		}
		gains := some(planned.Moves, func(move structs.Move) bool { return move.ToID == node.ID })
		if slices.Contains(planned.Emptied, node.Name) && (gains || some(s.NodeAllocations(node.ID), stays)) {
			c.failf(24, "%s is said to be emptied, and is not", node.Name)
		}
	}
}

// checkGain lets a spread get worse only to mend a constraint. A move for the rules must mend something.
func (c *Checker) checkGain(g group, goal structs.RebalanceGoal, before, after []*alloc) {
	misplaced := func(a *alloc) bool {
		node, others := g.state.Node(a.NodeID), where(g.siblings(), func(b *alloc) bool { return b.ID != a.ID })
		return node != nil && cmp.Or(unsuited(g.job, g.spec, node), crowded(g.state, g.job, g.spec, node, others)) != ""
	}
	spreads := slices.Concat(g.job.Spreads, g.spec.Spreads)
	if len(spreads) > 1 || goal == structs.GoalRules && some(before, misplaced) {
		return
	}
	was, is := 0, 0
	for _, spread := range spreads {
		was, is = g.unevenness(spread, before), g.unevenness(spread, after)
	}
	if is > was || is == was && goal == structs.GoalRules {
		c.failf(24, "the moves of %s take its unevenness from %d to %d", g, was, is)
	}
}

// unevenness sums the squares of how far each value is from its due, in hundredths. A node that lacks the attribute is worst of all.
func (g group) unevenness(spread structs.Spread, allocs []*alloc) (sum int) {
	off := map[string]int{}
	for _, target := range spread.Targets {
		off[target.Value] = -target.Percent * g.spec.Count
	}
	for _, a := range allocs {
		if node := g.state.Node(a.NodeID); node != nil {
			value, found := node.Resolve(spread.Attribute)
			if off[value] += 100; !found {
				sum += 100 * 100 * 4 * len(allocs)
			}
		}
	}
	for _, by := range off {
		sum += by * by
	}
	return sum
}
