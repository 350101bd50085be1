package scheduler

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// priorityGap is how far below a job's priority its victims' must be.
const priorityGap = 10

// Preempts reports whether the input's job may evict others, and so needs Tenants.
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

// eviction is the least harm by which one node could hold the request being placed.
type eviction struct {
	possible bool
	victims  []*structs.Allocation // most important first
	// Allocations that are on their way out must finish first. Waiting for them
	// is better than evicting more.
	mustWait bool
}

// compare orders evictions by their most important victim, then by their
// number, then by their importance in all, and then by which can be done now.
func (e eviction) compare(other eviction) int {
	top, sum := e.priorities()
	otherTop, otherSum := other.priorities()
	return cmp.Or(cmp.Compare(top, otherTop), cmp.Compare(len(e.victims), len(other.victims)), cmp.Compare(sum, otherSum),
		cmp.Compare(e.waits(), other.waits()))
}

func (e eviction) waits() int {
	if e.mustWait {
		return 1
	}
	return 0
}

func (e eviction) priorities() (top, sum int) {
	for _, victim := range e.victims {
		top, sum = max(top, victim.Job.Priority), sum+victim.Job.Priority
	}
	return top, sum
}

// preemptBest makes room on the node where that does least harm, once no node has any.
func (p *planner) preemptBest(place reconcile.Place, placement *structs.Placement) (slot int, found bool) {
	if p.input.Tenants == nil || p.hopeless {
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
	}
	p.fleet.mark(slot, without(p.fleet.usage[slot], e.victims))
	changes := p.Changes[placement.Group]
	changes.Preemptions += len(e.victims)
	p.Changes[placement.Group] = changes
	return p.offer(slot, placement) == ""
}

// evictionOn remembers its answers until the node or the request changes.
func (p *planner) evictionOn(slot int) eviction {
	if p.input.Tenants == nil {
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
	for _, alloc := range p.input.Tenants(node.ID) {
		switch {
		case alloc.Finished() || p.evicted[alloc.ID] != nil:
		case !alloc.Live():
			leaving = append(leaving, alloc)
		case alloc.Job.Key() != p.input.Key && alloc.Job.Priority <= p.request.job.Priority-priorityGap:
			evictable = append(evictable, alloc)
		}
	}
	fits := func(used structs.Usage) bool { return p.request.fit(node, used, 0).lacks == "" }
	victims, possible := fewestVictims(evictable, without(used, leaving), fits)
	return eviction{possible, victims, possible && !fits(without(used, victims))}
}

// fewestVictims takes every candidate off a node, and then gives back as many
// as still leave room: the most important first, and of those the smallest and
// then the oldest. Last, each victim is swapped for a smaller one that would do.
func fewestVictims(candidates []*structs.Allocation, used structs.Usage, fits func(structs.Usage) bool) (victims []*structs.Allocation, possible bool) {
	if used = without(used, candidates); !fits(used) {
		return nil, false
	}
	slices.SortStableFunc(candidates, func(a, b *structs.Allocation) int {
		return cmp.Or(cmp.Compare(b.Job.Priority, a.Job.Priority), cmp.Compare(bulk(a), bulk(b)))
	})
	var spared []*structs.Allocation
	for _, alloc := range candidates {
		if with := used.With(alloc.Size, alloc.Claims); fits(with) {
			used, spared = with, append(spared, alloc)
		} else {
			victims = append(victims, alloc)
		}
	}
	for v, victim := range victims {
		with := used.With(victim.Size, victim.Claims)
		i := slices.IndexFunc(spared, func(other *structs.Allocation) bool {
			return other.Job.Priority == victim.Job.Priority && bulk(other) < bulk(victim) && fits(with.Without(other.Size, other.Claims))
		})
		if i >= 0 {
			victims[v], spared[i] = spared[i], victim
			used = with.Without(victims[v].Size, victims[v].Claims)
		}
	}
	return victims, true
}

func bulk(alloc *structs.Allocation) int { return alloc.Size.CPU + alloc.Size.MemoryMB }

func without(used structs.Usage, allocs []*structs.Allocation) structs.Usage {
	for _, alloc := range allocs {
		used = used.Without(alloc.Size, alloc.Claims)
	}
	return used
}
