package reconcile

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/internal/constraint"
	"github.com/drover-sched/drover/structs"
)

// perNode is the reconciler for system and sysbatch jobs, whose slots are the
// nodes that suit the group.
type perNode struct {
	*groupReconciler
	held    map[string]bool
	vacated map[string]Place
	live    []*structs.Allocation // the holders that their nodes still speak for
	suiting []*structs.Node
}

func (g *groupReconciler) reconcilePerNode() {
	p := perNode{groupReconciler: g, suiting: slices.Collect(g.Nodes.Suiting(g.Job, g.group))}
	p.survey()
	if g.deploys() {
		g.joinDeployment(p.reach(), p.canariesFor)
	}
	var stale []*structs.Allocation
	for _, alloc := range p.live {
		if !p.tend(alloc) {
			stale = append(stale, alloc)
		}
	}
	if !g.frozen() {
		p.fill(p.suiting, nil)
		p.replace(stale, new(g.allowance(len(stale))))
		return
	}
	missing := p.refillCanaries()
	p.replace(stale, &missing)
	p.fillFrozen()
	p.addCanaries(&missing)
}

// survey finds which nodes are held, and whom a placement on each other would follow.
func (p *perNode) survey() {
	p.held, p.vacated = make(map[string]bool, len(p.holders)), make(map[string]Place, len(p.leavers))
	for _, alloc := range p.leavers {
		p.vacated[alloc.NodeID] = Place{Previous: alloc}
	}
	for _, alloc := range p.holders {
		switch {
		case alloc.Live() && alloc.Client != structs.ClientUnknown:
			p.held[alloc.NodeID], p.live = true, append(p.live, alloc)
		case alloc.Live() && alloc.Health != structs.Healthy: // It may be starting yet, for all that is known.
			p.held[alloc.NodeID] = true
			p.keep(alloc)
		case alloc.Live():
			p.held[alloc.NodeID] = true
			p.counts.Ignore++
		case !p.needsRestart(alloc):
			p.held[alloc.NodeID] = true
			p.counts.Ignore++
			if node := p.Nodes.Node(alloc.NodeID); node != nil && node.Status != structs.NodeDown { // which may be collected at any time
				p.result.Done = append(p.result.Done, alloc)
			}
		case alloc.Desired == structs.DesiredRun: // Its work was not this version's.
			p.vacated[alloc.NodeID] = Place{Previous: alloc, StopReason: structs.StatusAllocUpdating}
		default:
			p.vacated[alloc.NodeID] = Place{Previous: alloc}
		}
	}
}

// reach counts the nodes on which this version runs or can come to run. The
// scheduler takes off those that it finds to have no room.
func (p *perNode) reach() int {
	total := len(p.suiting)
	for _, alloc := range p.live {
		schedulable, suits := p.Nodes.Node(alloc.NodeID).Schedulable(), p.Nodes.Suits(p.group, alloc)
		if (!schedulable || !suits) && (!p.outdated(alloc) || suits && !p.needsRestart(alloc)) {
			total++
		}
	}
	return total
}

// canariesFor takes the policy's canary as a percentage, up to max_parallel.
func (p *perNode) canariesFor() (replaceable int) {
	for _, alloc := range p.live {
		if p.replaceable(alloc) {
			replaceable++
		}
	}
	policy := p.group.Update
	return min((policy.Canary*len(p.suiting)+99)/100, policy.MaxParallel, replaceable)
}

func (p *perNode) replaceable(alloc *structs.Allocation) bool {
	return p.needsRestart(alloc) && p.Nodes.Node(alloc.NodeID).Schedulable() && p.Nodes.Suits(p.group, alloc)
}

// tend deals with a live holder, unless this version could replace it.
// Constraints are checked only against a new version: a node that drifts keeps
// what it runs.
func (p *perNode) tend(alloc *structs.Allocation) (dealtWith bool) {
	switch {
	case !p.outdated(alloc), p.frozen() && !p.replaceable(alloc):
		p.keep(alloc)
	case p.frozen():
		return false
	case !constraint.InScope(p.Job, p.Nodes.Node(alloc.NodeID)):
		p.drop(alloc, structs.StatusAllocNotNeeded)
	case !p.Nodes.Admit(p.group, alloc):
		p.drop(alloc, structs.StatusAllocUpdating)
	case !p.needsRestart(alloc):
		p.updateInPlace(alloc)
	case p.replaceable(alloc):
		return false
	default: // The old version serves until the node takes placements again.
		p.keep(alloc)
	}
	return true
}

// replace updates as many of some stale holders as a limit allows, passing over any that lack room.
func (p *perNode) replace(stale []*structs.Allocation, limit *int) {
	allowed := min(*limit, len(stale))
	p.counts.Destructive, p.counts.Ignore = p.counts.Destructive+allowed, p.counts.Ignore+len(stale)-allowed
	if p.unpromoted {
		p.counts.Canary += allowed
	}
	if allowed == 0 {
		return
	}
	for _, alloc := range stale {
		p.place(Place{
			Node: p.Nodes.Node(alloc.NodeID), Previous: alloc, StopReason: structs.StatusAllocUpdating,
			Canary: p.unpromoted, Limit: limit,
		})
	}
}

// fill places on those of some nodes that have no holder.
func (p *perNode) fill(nodes []*structs.Node, versionOf *structs.Allocation) {
	p.result.Places = slices.Grow(p.result.Places, max(0, len(nodes)-len(p.held)))
	for _, node := range nodes {
		if !p.held[node.ID] {
			place := p.vacated[node.ID]
			place.Node, place.VersionOf = node, versionOf
			if p.unpromoted {
				p.held[node.ID] = true // against addCanaries
			}
			p.place(place)
		}
	}
}

// refillCanaries replaces canaries where they were, and returns how many more should run.
func (p *perNode) refillCanaries() (missing int) {
	missing = p.canaries
	for _, alloc := range p.holders {
		if alloc.Canary && !p.outdated(alloc) {
			missing--
		}
	}
	for _, node := range p.suiting {
		place := p.vacated[node.ID]
		if was := place.Previous; missing > 0 && !p.held[node.ID] && was != nil && was.Canary && !p.outdated(was) {
			place.Node, place.Canary, p.held[node.ID] = node, true, true
			p.place(place)
			missing--
		}
	}
	if p.paused {
		return 0
	}
	return max(0, missing)
}

// fillFrozen gives the empty nodes the version that ran before, if any of it is left.
func (p *perNode) fillFrozen() {
	refillable := slices.DeleteFunc(slices.Clone(p.leavers), func(a *structs.Allocation) bool {
		node := p.Nodes.Node(a.NodeID)
		longGone := a.Finished() && a.FinishIndex < p.Job.ModifyIndex // Its version may be any age.
		return node == nil || !node.Schedulable() || p.held[a.NodeID] || longGone
	})
	if old := p.newestOutdated(p.asRun(p.holders), p.asRun(refillable)); old != nil {
		p.fill(slices.Collect(p.Nodes.Suiting(old.Job, old.Job.Group(old.Group))), old)
	} else if !p.unpromoted {
		p.fill(p.suiting, nil)
	}
}

// asRun returns some allocations, but for each that fell back the forerunner whose version it runs.
func (p *perNode) asRun(allocs []*structs.Allocation) []*structs.Allocation {
	run := make([]*structs.Allocation, len(allocs))
	for i, alloc := range allocs {
		run[i] = cmp.Or(p.lineage.FellBackTo(alloc), alloc)
	}
	return run
}

// addCanaries uses what is left of their limit on the nodes that no older
// version is placed on. Otherwise a rollout that has lost all it could replace would never begin.
func (p *perNode) addCanaries(limit *int) {
	for _, node := range p.suiting {
		if *limit > 0 && !p.held[node.ID] {
			p.place(Place{Node: node, Previous: p.vacated[node.ID].Previous, Canary: true, Limit: limit})
			p.counts.Canary = min(p.counts.Canary+1, *limit)
		}
	}
}
