package check

import (
	"maps"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// This file is invariant 15.

// spreadWatch follows whether a version of a group was free to meet its spread.
type spreadWatch struct {
	attribute string
	due       map[string]float64 // allocations, by value
	hindered  bool
}

// soleSpread returns a group's spread, if nothing else that it asks for pulls another way.
func (g group) soleSpread() *structs.Spread {
	if !g.wanted() || g.job.Type != structs.JobTypeService || len(g.spec.Spreads) != 1 || g.job.Spreads != nil ||
		g.spec.Affinities != nil || g.spec.Disk.Sticky || g.spec.Network.Ports != nil || customNeeds(g.spec) != nil ||
		some(slices.Concat(g.job.Constraints, g.spec.Constraints), isDistinct) {
		return nil
	}
	return &g.spec.Spreads[0]
}

func (c *Checker) watchSpread(s *step) {
	spread := s.soleSpread()
	if spread == nil || len(s.placed)+len(s.updated) == 0 {
		return
	}
	due, ample := s.basis.shares(spread)
	if len(s.job.Groups) > 1 { // The others take their room in the same plan.
		_, stillAmple := s.shares(spread)
		ample = ample && stillAmple
	}
	watch := c.spreads[s.rolloutKey()]
	if watch == nil {
		watch = &spreadWatch{attribute: spread.Attribute, due: due}
		c.spreads[s.rolloutKey()] = watch
	}
	steered := some(s.placed, func(a *alloc) bool { return a.Retries != nil || a.Fallback != nil && a.Fallback.Reserved })
	if !ample || steered || s.updated != nil || s.canaries() > s.spec.Count || !maps.Equal(due, watch.due) {
		watch.hindered = true
	}
}

// shares returns how many allocations each value is due, and whether each has
// a node with room for all that the group could place at once.
func (g group) shares(spread *structs.Spread) (due map[string]float64, ample bool) {
	due, roomy := map[string]float64{}, map[string]bool{}
	for node := range g.state.Nodes("") {
		value, found := node.Resolve(spread.Attribute)
		if !found || !node.Schedulable() || unsuited(g.job, g.spec, node) != "" {
			continue
		}
		tenants := where(g.state.NodeAllocations(node.ID), func(a *alloc) bool { return !a.Finished() })
		for range g.spec.Count {
			tenants = append(tenants, &alloc{Size: g.spec.Size(node.CoreMHz())})
		}
		due[value], roomy[value] = 0, roomy[value] || firstWindow(g.state, node.ID) == nil && modelled(g.spec) && lacking(g.spec, node, tenants) == ""
	}
	total := 0
	for _, target := range spread.Targets {
		due[target.Value], total = float64(g.spec.Count*target.Percent)/100, total+target.Percent
	}
	ample = len(due) > 0 && (spread.Targets == nil || total == 100)
	for value := range due {
		if ample = ample && roomy[value]; spread.Targets == nil {
			due[value] = float64(g.spec.Count) / float64(len(due))
		}
	}
	return due, ample
}

// watchNode gives up on the spreads whose allocations a node has carried to another value.
func (c *Checker) watchNode(was, node *structs.Node) {
	for _, watch := range c.spreads {
		before, _ := was.Resolve(watch.attribute)
		after, _ := node.Resolve(watch.attribute)
		watch.hindered = watch.hindered || before != after
	}
}

func (c *Checker) checkSpread(g group) {
	if g.soleSpread() == nil {
		return
	}
	watch := c.spreads[g.rolloutKey()]
	survivors := where(g.allocs, func(a *alloc) bool { return a.Live() && g.current(a) })
	if watch == nil || watch.hindered || len(survivors) != g.spec.Count || some(survivors, outgoing) {
		return
	}
	c.Tally["spread judged"]++
	for _, value := range slices.Sorted(maps.Keys(watch.due)) {
		n := count(survivors, func(a *alloc) bool {
			has, _ := g.state.Node(a.NodeID).Resolve(watch.attribute)
			return has == value
		})
		if off := float64(n) - watch.due[value]; off < -1 || off > 1 {
			c.failf(15, "%s has %d on %s, which is due %.1f", g, n, value, watch.due[value])
		}
	}
}
