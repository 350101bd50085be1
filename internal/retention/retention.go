// Package retention says which finished allocations still bear on a decision. The
// reconciler, the engine and the garbage collector all ask here, so that nothing
// is forgotten that a later evaluation would have read.
package retention

import "github.com/drover-sched/drover/structs"

// Needs reports whether a reconciler may yet base a decision on an allocation,
// so that it must not be collected. The job and the node are nil if purged.
func Needs(job *structs.Job, node *structs.Node, alloc *structs.Allocation) bool {
	switch {
	case !alloc.Finished():
		return true
	case !FromThisRun(job, alloc):
		return false
	case job.Type == structs.JobTypeBatch: // All of a run is kept, so that its summary tells the whole of it.
		return alloc.Job.ModifyIndex == job.ModifyIndex
	case OutlivedNode(alloc, node):
		return false
	case job.Type == structs.JobTypeService && alloc.Canary && alloc.Job.ModifyIndex != job.ModifyIndex:
		return false
	}
	return alloc.Next == "" && (alloc.Desired == structs.DesiredRun || alloc.Slot != structs.SlotClosed)
}

// Attests reports whether an allocation tells how a sysbatch job's run went on some node. The jobs
// that depend on that one read it, even once the node is forgotten and no reconciler [Needs] it.
func Attests(job *structs.Job, alloc *structs.Allocation) bool {
	return FromThisRun(job, alloc) && job.Type == structs.JobTypeSysbatch && IsLastWord(alloc)
}

// IsLastWord reports whether a per-node allocation stands for its node: nothing has replaced it, nor taken it off.
func IsLastWord(alloc *structs.Allocation) bool {
	return alloc.Next == "" && (alloc.Desired == structs.DesiredRun || alloc.Slot == structs.SlotAbandoned)
}

// AwaitsNode reports whether sysbatch work was cut off, and is to run again once its node takes placements.
func AwaitsNode(job *structs.Job, node *structs.Node, alloc *structs.Allocation) bool {
	return alloc.Job.Type == structs.JobTypeSysbatch && alloc.Slot == structs.SlotVacated && Needs(job, node, alloc)
}

// OutlivedNode reports whether per-node work ended on a node that has since
// been forgotten. One that comes back under the same ID is a new node.
func OutlivedNode(alloc *structs.Allocation, node *structs.Node) bool {
	return alloc.Job.Type.PerNode() && alloc.Finished() && (node == nil || node.CreateIndex > alloc.FinishIndex)
}

// FromThisRun reports whether an allocation was placed since its job, which may be nil, was last stopped or purged.
func FromThisRun(job *structs.Job, alloc *structs.Allocation) bool {
	return job != nil && !job.Stop && alloc.Job.CreateIndex == job.CreateIndex && alloc.Job.Version >= job.StartVersion
}
