package plan

import (
	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/structs"
)

const budgetSpent = "a disruption budget has nothing to spare"

// checkMove checks that the plan's own job can still spare an allocation that it
// moves or updates, and still consents. Any other stop only uses the budget up.
func (v *verifier) checkMove(alloc *structs.Allocation, reason string) string {
	budget := v.budgets.Of(alloc)
	switch by := v.override(alloc); {
	case reason != structs.StatusAllocMigrating && reason != structs.StatusAllocUpdating:
	case by != structs.OverrideNone:
		v.noteOverride(budget, alloc, by)
	case !budget.AllowsMove(alloc):
		return budgetSpent
	case reason == structs.StatusAllocMigrating && alloc.Handover == structs.HandoverNone && v.withholds(alloc):
		return "the job no longer consents to maintenance"
	}
	budget.Spend(alloc)
	return ""
}

// checkEviction lets a victim's budget be exceeded only if the scheduler knew that it would be.
func (v *verifier) checkEviction(victim *structs.Allocation, overBudget bool) string {
	budget := v.budgets.Of(victim)
	if !overBudget && !budget.Allows(victim) {
		return budgetSpent
	}
	v.noteOverride(budget, victim, structs.OverridePreemption)
	budget.Spend(victim)
	return ""
}

// override returns what lets an allocation be stopped whatever its budget.
func (v *verifier) override(alloc *structs.Allocation) structs.Override {
	switch alloc.Wish {
	case structs.WishMigrate:
		return structs.OverrideForce
	case structs.WishDrain:
		if node := v.state.Node(alloc.NodeID); node != nil && node.Drain != nil && node.Drain.Deadline < 0 && node.Drain.StartTime.Compare(alloc.CreateTime) >= 0 {
			return structs.OverrideForce
		}
		return structs.OverrideDeadline
	default:
		return structs.OverrideNone
	}
}

func (v *verifier) noteOverride(budget *disruption.Budget, alloc *structs.Allocation, by structs.Override) {
	if !budget.Allows(alloc) {
		v.overruled = append(v.overruled, structs.Overruling{AllocID: alloc.ID, By: by})
	}
}

// withholds reports whether an allocation's node is in a window that its job has not accepted.
func (v *verifier) withholds(alloc *structs.Allocation) bool {
	node := v.state.Node(alloc.NodeID)
	if node == nil || node.Draining() || !node.Maintenance.Open || alloc.Noted().MoveTo != "" {
		return false
	}
	return !disruption.Consents(node, v.job, v.state.Window(node.Maintenance.Window).Offer(v.job.Key()))
}
