package reconcile

import "github.com/drover-sched/drover/structs"

// Needs reports whether a reconciler may yet base a decision on an allocation,
// so that it must not be collected. The job and the node are nil if purged.
func Needs(job *structs.Job, node *structs.Node, alloc *structs.Allocation) bool {
	switch {
	case !alloc.Finished():
		return true
	case !fromThisRun(job, alloc):
		return false
	case job.Type == structs.JobTypeBatch: // All of a run is kept, so that its summary tells the whole of it.
		return alloc.Job.ModifyIndex == job.ModifyIndex
	case job.Type.PerNode() && node == nil:
		return false
	case job.Type == structs.JobTypeService && alloc.Canary && alloc.Job.ModifyIndex != job.ModifyIndex:
		return false
	}
	return alloc.Next == "" && (alloc.Desired == structs.DesiredRun || alloc.Slot != structs.SlotClosed)
}
