// Package disruption says which allocations are to leave their nodes, and which
// their groups can spare. The reconciler, the scheduler and the verifier of plans
// all ask here, so that they agree.
package disruption

import "github.com/drover-sched/drover/structs"

// Budget counts the slots of one group that are served, as its allocations are
// stopped. Canaries have slots of their own, and do not count. A nil Budget is
// that of a group without a disruption block, and allows everything.
type Budget struct {
	group   *structs.Group
	counted map[string]bool // by ID: the allocations that serve
	served  map[int]int     // by slot: how many of those it has; two during a surge
}

// NewBudget counts those of some allocations that belong to a group, which may
// be nil. One on a node that is down is as good as lost.
func NewBudget(job *structs.Job, group *structs.Group, allocs []*structs.Allocation, node func(id string) *structs.Node) *Budget {
	if group == nil || group.Disruption == nil || job.Stop {
		return nil
	}
	b := &Budget{group, map[string]bool{}, map[int]int{}}
	for _, alloc := range allocs {
		if !fillsSlot(job, group, alloc) || !alloc.Serving() {
			continue
		}
		if n := node(alloc.NodeID); n != nil && n.Status != structs.NodeDown && n.Status != structs.NodeDisconnected {
			b.counted[alloc.ID] = true
			b.served[alloc.Index]++
		}
	}
	return b
}

func fillsSlot(job *structs.Job, group *structs.Group, alloc *structs.Allocation) bool {
	return alloc.Group == group.Name && !alloc.Canary && alloc.Job.CreateIndex == job.CreateIndex
}

// Costs reports whether stopping an allocation would leave its slot unserved.
func (b *Budget) Costs(alloc *structs.Allocation) bool {
	return b != nil && b.counted[alloc.ID] && b.served[alloc.Index] == 1
}

// Unserved reports whether an allocation is in a slot that adds nothing to the budget.
func (b *Budget) Unserved(alloc *structs.Allocation) bool {
	return b != nil && !alloc.Canary && b.served[alloc.Index] == 0
}

// Spare returns how many more slots may go unserved, which is below 0 if too many have.
func (b *Budget) Spare() int { return len(b.served) - b.group.MinAvailable() }

// Allows reports whether an allocation can be spared.
func (b *Budget) Allows(alloc *structs.Allocation) bool { return !b.Costs(alloc) || b.Spare() > 0 }

// AllowsMove is Allows for a move or an update, which in a group that surges must cost nothing.
func (b *Budget) AllowsMove(alloc *structs.Allocation) bool {
	return !b.Costs(alloc) || b.Spare() > 0 && !b.group.Surges()
}

// Spend notes that an allocation stops, for whatever reason.
func (b *Budget) Spend(alloc *structs.Allocation) {
	if b == nil || !b.counted[alloc.ID] {
		return
	}
	delete(b.counted, alloc.ID)
	if b.served[alloc.Index]--; b.served[alloc.Index] == 0 {
		delete(b.served, alloc.Index)
	}
}

// Source is the state that a [Book] reads.
type Source interface {
	Job(structs.JobKey) *structs.Job
	JobAllocations(structs.JobKey) []*structs.Allocation
	Node(id string) *structs.Node
}

// Book keeps the budgets of any jobs, and counts each when it is first asked for.
type Book struct {
	Source  Source
	budgets map[groupKey]*Budget
}

type groupKey struct {
	job   structs.JobKey
	group string
}

// Of returns the budget that an allocation is under: that of its job's current version.
func (b *Book) Of(alloc *structs.Allocation) *Budget {
	key := groupKey{alloc.Job.Key(), alloc.Group}
	budget, known := b.budgets[key]
	if known {
		return budget
	}
	if job := b.Source.Job(key.job); job != nil {
		if group := job.Group(key.group); group != nil && group.Disruption != nil {
			budget = NewBudget(job, group, b.Source.JobAllocations(key.job), b.Source.Node)
		}
	}
	if b.budgets == nil {
		b.budgets = map[groupKey]*Budget{}
	}
	b.budgets[key] = budget
	return budget
}
