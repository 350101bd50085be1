package scheduler

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// balancer tries moves out on the fleet. It takes each to be made at once, and
// goes on until it finds none, so that a second run has nothing to do.
type balancer struct {
	fleet   *Fleet
	groups  []*balanced
	skipped []structs.Problem
}

// balanced is one group whose allocations may move.
type balanced struct {
	request *request
	suiting bitset
	tallies tallies
	spreads []*spread
	shares  [][]*share // by slot, as they are looked up; nil without spreads
	liking  []int32    // by slot; nil without affinities
	tenants []*tenant
}

// tenant is an allocation, where the moves so far have left it.
type tenant struct {
	alloc *structs.Allocation
	group *balanced
	place
	why string
}

type place struct {
	slot int
	structs.Hold
}

// Rebalance finds the moves that serve a goal among some services of a snapshot,
// with which the fleet must be level. It leaves alone what is reserved, and the fleet as it was.
func (f *Fleet) Rebalance(snapshot *state.View, jobs []*structs.Job, goal structs.RebalanceGoal, reserved *structs.Reservation) *structs.Rebalance {
	defer f.unmark()
	f.honour(reserved)
	b := &balancer{fleet: f}
	for _, job := range jobs {
		b.addJob(snapshot, job, goal)
	}
	result := &structs.Rebalance{Goal: goal}
	if goal == structs.GoalPack {
		result.Emptied = b.pack(snapshot)
	} else {
		b.restoreRules()
	}
	result.Moves, result.Skipped = b.moves(), b.skipped
	return result
}

// mostSkipped bounds the notes on what cannot move.
const mostSkipped = 100

func (b *balancer) skip(job *structs.Job, group, why string) {
	if len(b.skipped) < mostSkipped {
		b.skipped = append(b.skipped, structs.Problem{Field: []string{fmt.Sprintf("job %q", job.ID), fmt.Sprintf("group %q", group)}, Message: why})
	}
}

func (b *balancer) addJob(snapshot *state.View, job *structs.Job, goal structs.RebalanceGoal) {
	byGroup := map[string][]*structs.Allocation{}
	allocs := slices.DeleteFunc(snapshot.JobAllocations(job.Key()), func(a *structs.Allocation) bool {
		return !a.Live() || a.Next != "" || b.fleet.node(a.NodeID) == nil
	})
	for _, alloc := range allocs {
		byGroup[alloc.Group] = append(byGroup[alloc.Group], alloc)
	}
	distinct := newCensus(job).count(b.fleet, allocs, always)
	for _, group := range job.Groups {
		own := byGroup[group.Name]
		if len(own) == 0 {
			continue
		}
		g := b.newGroup(job, group, distinct.of(group.Name), own)
		if why := rooted(job, group, own, snapshot.Allowance(job.Namespace)); why == "" {
			b.groups = append(b.groups, g)
		} else if goal == structs.GoalPack || g.spreads != nil || slices.ContainsFunc(g.tenants, func(t *tenant) bool { return b.violation(t) != "" }) {
			b.skip(job, group.Name, why)
		}
	}
}

// rooted says why a group's allocations stay where they are, or is empty.
func rooted(job *structs.Job, group *structs.Group, allocs []*structs.Allocation, allowance structs.Holdings) string {
	switch {
	case slices.ContainsFunc(allocs, func(a *structs.Allocation) bool {
		return a.Job.ModifyIndex != job.ModifyIndex || a.Canary || a.FellBack()
	}):
		return "it is part way through an update"
	case len(group.Volumes) > 0 || group.Disk.Sticky || group.Disk.Migrate:
		return "it keeps data on its nodes"
	case group.Immovable():
		return "its disruption budget allows no move"
	case group.Migrate.MaxParallel == 0:
		return "its migrate.max_parallel is 0"
	case group.Surges() && allowance.Lacks(structs.HoldingsOf(allocs[0].Size, allocs[0].Claims)) != "":
		return "its namespace's quota leaves no room for a surge"
	}
	return ""
}

func (b *balancer) newGroup(job *structs.Job, group *structs.Group, distinct tallies, allocs []*structs.Allocation) *balanced {
	f := b.fleet
	g := &balanced{request: newRequest(job, group, 0), tallies: distinct, spreads: newSpreads(job, group)}
	g.request.addPlugins(f.plugins)
	if g.spreads != nil {
		g.shares = make([][]*share, len(f.nodes))
	}
	for _, affinity := range affinitiesOf(job, group) {
		if g.liking == nil {
			g.liking = make([]int32, len(f.nodes))
		}
		for slot := range f.meeting(constraintRule(affinity.Constraint)).all() {
			g.liking[slot] += int32(affinity.Weight)
		}
	}
	for _, alloc := range slices.SortedFunc(slices.Values(allocs), func(a, b *structs.Allocation) int { return b.Index - a.Index }) {
		slot := f.slots[alloc.NodeID]
		for _, s := range b.sharesOf(g, slot) {
			s.add(1)
		}
		// One on a node that is silent or being emptied is another's to move.
		if node := f.nodes[slot]; node.Status == structs.NodeReady && !node.Draining() && !node.Maintenance.Open {
			g.tenants = append(g.tenants, &tenant{alloc: alloc, group: g, place: place{slot, structs.Hold{Size: alloc.Size, Claims: alloc.Claims}}})
		}
	}
	return g
}

func (b *balancer) sharesOf(g *balanced, slot int) []*share {
	if g.spreads == nil {
		return nil
	}
	if g.shares[slot] == nil {
		for _, s := range g.spreads {
			g.shares[slot] = append(g.shares[slot], s.shareOf(b.fleet.nodes[slot]))
		}
	}
	return g.shares[slot]
}

// crowding is what the group's spreads take off a node's score.
func (b *balancer) crowding(g *balanced, slot int) (cost int64) {
	for _, s := range b.sharesOf(g, slot) {
		cost += s.cost()
	}
	return cost
}

// wanted is a node's score as the scheduler has it, but for its fit.
func (b *balancer) wanted(g *balanced, slot int) int64 {
	node, wanted := b.fleet.nodes[slot], -b.crowding(g, slot)
	if g.liking != nil {
		wanted += percent * int64(g.liking[slot])
	}
	if g.request.scorers != nil {
		wanted += percent * int64(g.request.pluginLiking(node, b.fleet.usage[slot]))
	}
	if node.Maintenance.Window != "" {
		wanted -= maintenanceWeight
	}
	return wanted
}

// shift takes a tenant off its node (by -1) or puts it on (by 1).
func (b *balancer) shift(t *tenant, by int) {
	if used := b.fleet.usage[t.slot]; by > 0 {
		b.fleet.mark(t.slot, used.With(t.Size, t.Claims))
	} else {
		b.fleet.mark(t.slot, used.Without(t.Size, t.Claims))
	}
	t.group.tallies.add(b.fleet.nodes[t.slot], by)
	for _, s := range b.sharesOf(t.group, t.slot) {
		s.add(by)
	}
}

// move takes a tenant to the best of the other nodes that it fits and that are better, which is asked while it is on none.
func (b *balancer) move(t *tenant, better func(slot int) bool, algorithm structs.Algorithm) (moved bool) {
	g, best, to := t.group, noScore, t.place
	if g.suiting == nil {
		g.suiting = b.fleet.suiting(g.request.rules)
	}
	b.shift(t, -1)
	for slot := range g.suiting.all() {
		room := &b.fleet.rooms[slot]
		size := g.request.sizeOn(room.coreMHz)
		if slot == t.slot || room.free.Lacks(size) != "" || !better(slot) {
			continue
		}
		if s := (score{b.wanted(g, slot), localScore(room.fit(size, algorithm), slot)}); s.beats(best) {
			node := b.fleet.nodes[slot]
			if b.crowdedOut(t, node) {
				continue
			}
			if given := g.request.fit(node, b.fleet.usage[slot], 0); given.lacks == "" {
				best, to = s, place{slot, structs.Hold{Size: given.size, Claims: given.claims}}
			}
		}
	}
	t.place = to
	b.shift(t, 1)
	return best != noScore
}

// crowdedOut reports whether a distinct constraint keeps a tenant, which is on no node, off one. In a surge it is in its own way.
func (b *balancer) crowdedOut(t *tenant, node *structs.Node) bool {
	if origin := b.fleet.node(t.alloc.NodeID); t.group.request.group.Surges() && node != origin {
		t.group.tallies.add(origin, 1)
		defer t.group.tallies.add(origin, -1)
	}
	_, refused := t.group.tallies.refuse(node)
	return refused
}

func (b *balancer) moves() (moves []structs.Move) {
	for _, g := range b.groups {
		for _, t := range slices.Backward(g.tenants) {
			if a, to := t.alloc, b.fleet.nodes[t.slot]; to.ID != a.NodeID {
				moves = append(moves, structs.Move{
					AllocID: a.ID, Job: a.Job.Key(), Name: a.Name(), FromID: a.NodeID, FromName: a.NodeName, ToID: to.ID, ToName: to.Name, Reason: t.why,
				})
			}
		}
	}
	return moves
}
