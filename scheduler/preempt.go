package scheduler

import (
	"cmp"

	"github.com/drover-sched/drover/internal/order"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// priorityGap is how far below a job's priority its victims' must be.
const priorityGap = 10

// Preempts reports whether the input's job may evict others, given its type and its priority.
func (in *Input) Preempts() bool {
	if in.Job == nil || in.Job.Priority <= priorityGap {
		return false
	}
	switch enabled := in.Config.Preemption; in.Job.Type {
	case structs.JobTypeSystem:
		return enabled.System
	case structs.JobTypeSysbatch:
		return enabled.Sysbatch
	case structs.JobTypeBatch:
		return enabled.Batch
	default:
		return enabled.Service
	}
}

// canPreempt is Preempts, if the input also knows what there is to evict.
func (in *Input) canPreempt() bool { return in.Others != nil && in.Preempts() }

// eviction is the least harm by which one node could hold the request being placed.
type eviction struct {
	possible bool
	victims  []*structs.Allocation
	// Allocations that are on their way out must finish first. Waiting for them
	// is better than evicting more.
	mustWait bool
	// No victims within their disruption budgets would do.
	overBudget bool
}

// compare puts those within budgets first, and then orders evictions by their most important
// victim, by their number, by their importance in all, and by which can be done now.
func (e eviction) compare(other eviction) int {
	top, sum := e.priorities()
	otherTop, otherSum := other.priorities()
	return cmp.Or(order.FalseFirst(e.overBudget, other.overBudget), cmp.Compare(top, otherTop),
		cmp.Compare(len(e.victims), len(other.victims)), cmp.Compare(sum, otherSum), order.FalseFirst(e.mustWait, other.mustWait))
}

func (e eviction) priorities() (top, sum int) {
	for _, victim := range e.victims {
		top, sum = max(top, victim.Job.Priority), sum+victim.Job.Priority
	}
	return top, sum
}

// preemptBest makes room on the node where that does least harm, once no node has any.
func (p *planner) preemptBest(place reconcile.Place, placement *structs.Placement) (slot int, found bool) {
	if !p.input.canPreempt() || p.hopeless {
		return 0, false
	}
	var best eviction
	for candidate := range p.ranking.suiting.all() {
		e := p.evictionOn(candidate)
		if !e.possible || p.volumeConflict(candidate, place) != "" { // Nothing is evicted for its volume.
			continue
		}
		if best.possible && cmp.Or(e.compare(best), cmp.Compare(p.ranking.wanted(slot), p.ranking.wanted(candidate))) >= 0 {
			continue
		}
		if _, refused := p.distinct(place).refuse(p.fleet.nodes[candidate]); !refused {
			slot, best = candidate, e
		}
	}
	if best.mustWait {
		p.awaited = append(p.awaited, p.fleet.nodes[slot].ID)
	}
	if p.hopeless = !p.evict(slot, best, placement); p.hopeless {
		return 0, false
	}
	placement.Score = p.ranking.merit(slot)
	return slot, true
}

// evict carries out an eviction if it can be done now, and fills in the placement.
func (p *planner) evict(slot int, e eviction, placement *structs.Placement) bool {
	if !e.possible || e.mustWait {
		return false
	}
	if p.evicted == nil {
		p.evicted = map[string]*structs.Allocation{}
	}
	for _, victim := range e.victims {
		p.evicted[victim.ID], placement.Evicts = victim, append(placement.Evicts, victim.ID)
		if budget := p.budgetOf(victim); budget != nil {
			budget.Spend(victim)
			clear(p.evictions) // Its siblings on other nodes may no longer be spared.
		}
	}
	placement.OverBudget = e.overBudget
	p.fleet.mark(slot, without(p.fleet.usage[slot], e.victims))
	changes := p.Changes[placement.Group]
	changes.Preemptions += len(e.victims)
	p.Changes[placement.Group] = changes
	return p.offer(slot, placement) == ""
}

// evictionOn remembers its answers until the node or the request changes.
func (p *planner) evictionOn(slot int) eviction {
	if !p.input.canPreempt() {
		return eviction{}
	}
	e, known := p.evictions[slot]
	if !known {
		if p.evictions == nil {
			p.evictions = map[int]eviction{}
		}
		e = p.findEviction(p.fleet.nodes[slot], p.fleet.usage[slot])
		p.evictions[slot] = e
	}
	return e
}

func (p *planner) findEviction(node *structs.Node, used structs.Usage) eviction {
	var leaving, evictable []*structs.Allocation
	for _, alloc := range p.input.allocsOn(node.ID) {
		switch {
		case alloc.Finished() || p.evicted[alloc.ID] != nil || p.input.vacating.hasEvicted(alloc):
		case !alloc.Live():
			leaving = append(leaving, alloc)
		case alloc.Job.Key() != p.input.Key && alloc.Job.Priority <= p.request.job.Priority-priorityGap:
			evictable = append(evictable, alloc)
		}
	}
	fits := func(used structs.Usage) bool { return p.request.fit(node, used, 0).lacks == "" }
	spareable := p.withinBudgets(evictable)
	victims, possible := fewestVictims(spareable, without(used, leaving), fits)
	overBudget := !possible && len(spareable) < len(evictable)
	if overBudget {
		victims, possible = fewestOverBudget(evictable, spareable, without(used, leaving), fits)
	}
	return eviction{possible, victims, possible && !fits(without(used, victims)), overBudget}
}
