package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// restoreRules goes round until nothing moves, as one group's move may make room for another's.
func (b *balancer) restoreRules() {
	const mostRounds = 16 // Each move improves its own group, so only a plug-in's scores could go on for ever.
	for round, moved := 0, true; moved && round < mostRounds; round++ {
		moved = false
		for _, g := range b.groups {
			mended := b.mendConstraints(g)
			moved = b.mendSpreads(g) || mended || moved
		}
	}
	for _, g := range b.groups {
		if i := slices.IndexFunc(g.tenants, func(t *tenant) bool { return b.violation(t) != "" }); i >= 0 {
			b.skip(g.request.job, g.request.group.Name, "no better node has room, though "+b.violation(g.tenants[i]))
		}
	}
}

// violation says which constraint a tenant's node fails, or is empty.
func (b *balancer) violation(t *tenant) string {
	node := b.fleet.nodes[t.slot]
	for _, r := range t.group.request.rules {
		if !r.holds(node) {
			return fmt.Sprintf("node %s fails: %s", node.Name, cmp.Or(r.reasonFor(node), "the job's datacenters or node pool"))
		}
	}
	t.group.tallies.add(node, -1)
	defer t.group.tallies.add(node, 1)
	if c, refused := t.group.tallies.refuse(node); refused {
		return fmt.Sprintf("node %s fails: %s", node.Name, c.reason())
	}
	return ""
}

func (b *balancer) mendConstraints(g *balanced) (moved bool) {
	for _, t := range g.tenants {
		if why := b.violation(t); why != "" && b.move(t, func(int) bool { return true }, structs.AlgorithmSpread) {
			t.why, moved = why, true
		}
	}
	return moved
}

// mendSpreads moves one tenant at a time from the values that are furthest over their
// due. A move must leave the spreads more even, on a node that the scheduler would prefer.
func (b *balancer) mendSpreads(g *balanced) (moved bool) {
	if g.spreads == nil {
		return false
	}
	piles := b.piles(g)
	for len(piles) > 0 {
		top := 0
		for i, pile := range piles {
			if b.crowding(g, pile[0].slot) > b.crowding(g, piles[top][0].slot) {
				top = i
			}
		}
		t := piles[top][0]
		from, uneven := t.slot, b.mostUneven(g, t.slot)
		evener := func(slot int) bool {
			return b.crowding(g, slot) < b.crowding(g, from) && b.wanted(g, slot) > b.wanted(g, from)
		}
		if piles[top] = piles[top][1:]; b.move(t, evener, structs.AlgorithmSpread) {
			t.why, moved = cmp.Or(t.why, uneven), true
		} else {
			piles[top] = nil
		}
		if len(piles[top]) == 0 {
			piles = slices.Delete(piles, top, top+1)
		}
	}
	return moved
}

// piles gathers the tenants whose nodes agree on every spread, each with those on its least wanted nodes first.
func (b *balancer) piles(g *balanced) (piles [][]*tenant) {
	byShares := map[string]int{}
	for _, t := range g.tenants {
		var key []byte
		for _, s := range b.sharesOf(g, t.slot) {
			key = fmt.Append(key, s.id, " ")
		}
		i, known := byShares[string(key)]
		if !known {
			i, byShares[string(key)], piles = len(piles), len(piles), append(piles, nil)
		}
		piles[i] = append(piles[i], t)
	}
	for _, pile := range piles {
		slices.SortStableFunc(pile, func(x, y *tenant) int { return cmp.Compare(b.wanted(g, x.slot), b.wanted(g, y.slot)) })
	}
	return piles
}

// mostUneven words the spread in which a node's value is furthest over its due.
func (b *balancer) mostUneven(g *balanced, slot int) string {
	shares := b.sharesOf(g, slot)
	attribute := g.spreads[slices.Index(shares, slices.MaxFunc(shares, func(x, y *share) int { return cmp.Compare(x.cost(), y.cost()) }))].Attribute
	if value, found := b.fleet.nodes[slot].Resolve(attribute); found {
		return fmt.Sprintf("%s = %s has more than its share", attribute, value)
	}
	return "its node has no " + attribute
}
