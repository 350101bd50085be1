package scheduler

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/structs"
)

// This file chooses which of one node's allocations to evict.

func (p *planner) budgetOf(victim *structs.Allocation) *disruption.Budget {
	if p.budgets.Source == nil {
		return nil
	}
	return p.budgets.Of(victim)
}

// withinBudgets returns as many of the candidates as their groups could spare together.
func (p *planner) withinBudgets(candidates []*structs.Allocation) []*structs.Allocation {
	type slot struct {
		budget *disruption.Budget
		index  int
	}
	taken, touched := map[*disruption.Budget]int{}, map[slot]bool{}
	return slices.DeleteFunc(slices.Clone(candidates), func(alloc *structs.Allocation) bool {
		budget := p.budgetOf(alloc)
		if budget == nil || !alloc.Serving() || alloc.Canary {
			return false
		}
		lastOfPair := touched[slot{budget, alloc.Index}]
		if touched[slot{budget, alloc.Index}] = true; !lastOfPair && !budget.Costs(alloc) {
			return false
		}
		taken[budget]++
		return taken[budget] > budget.Spare()
	})
}

// fewestOverBudget takes as few as it can of the candidates that cannot be spared, and then as few of the rest.
func fewestOverBudget(
	candidates, spareable []*structs.Allocation, used structs.Usage, fits func(structs.Usage) bool,
) (victims []*structs.Allocation, possible bool) {
	protected := slices.DeleteFunc(candidates, func(a *structs.Allocation) bool { return slices.Contains(spareable, a) })
	if victims, possible = fewestVictims(protected, without(used, spareable), fits); !possible {
		return nil, false
	}
	rest, _ := fewestVictims(spareable, without(used, victims), fits)
	return append(rest, victims...), true
}

// fewestVictims takes every candidate off a node, and then gives back as many
// as still leave room: the most important first, and of those the smallest and
// then the oldest. Last, each victim is swapped for a smaller one that would do.
func fewestVictims(candidates []*structs.Allocation, used structs.Usage, fits func(structs.Usage) bool) (victims []*structs.Allocation, possible bool) {
	if used = without(used, candidates); !fits(used) {
		return nil, false
	}
	slices.SortStableFunc(candidates, func(a, b *structs.Allocation) int {
		return cmp.Or(cmp.Compare(b.Job.Priority, a.Job.Priority), cmp.Compare(heft(a.Size), heft(b.Size)))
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
			return other.Job.Priority == victim.Job.Priority && heft(other.Size) < heft(victim.Size) && fits(with.Without(other.Size, other.Claims))
		})
		if i >= 0 {
			victims[v], spared[i] = spared[i], victim
			used = with.Without(victims[v].Size, victims[v].Claims)
		}
	}
	return victims, true
}

func without(used structs.Usage, allocs []*structs.Allocation) structs.Usage {
	for _, alloc := range allocs {
		used = used.Without(alloc.Size, alloc.Claims)
	}
	return used
}
