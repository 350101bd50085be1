package state

import "github.com/drover-sched/drover/structs"

// Every change to an allocation passes through this file, which keeps its
// job's summary, its node's usage, its namespace's holdings and the catalog equal to a recount.

func (w *Writer) addAlloc(job *jobRow, node *nodeRow, alloc *structs.Allocation) {
	at := w.allocs.add(alloc)
	job.allocs.add(at)
	job.count(alloc, 1)
	node.allocs.add(at)
	node.tenure.count(alloc, 1)
	w.countHoldings(alloc, 1)
	if !alloc.Finished() {
		node.usage = node.usage.With(alloc.Size, alloc.Claims)
	}
}

// updateAlloc replaces an allocation, if it exists, with an edited copy. An
// edit must not revive a finished allocation.
func (w *Writer) updateAlloc(id string, event structs.EventType, edit func(*structs.Allocation)) {
	old, at := w.allocs.find(id)
	if old == nil {
		return
	}
	alloc := *old
	edit(&alloc)
	alloc.ModifyTime, alloc.ModifyIndex = w.time, w.Index()
	if alloc.Finished() {
		alloc.Endpoints = nil
	}
	w.allocs.set(at, &alloc)

	job, node := w.touchAlloc(&alloc)
	job.count(old, -1)
	job.count(&alloc, 1)
	node.tenure.count(old, -1)
	node.tenure.count(&alloc, 1)
	if old.Live() != alloc.Live() || old.Size != alloc.Size || old.Claims != alloc.Claims {
		w.countHoldings(&alloc, 1)
		w.countHoldings(old, -1)
	}
	w.countMember(old, &alloc)
	w.emit(event, &alloc)
	w.relist(old, &alloc)
	w.effects.Allocs = append(w.effects.Allocs, AllocChange{old, &alloc})
	if alloc.Job.Priority < old.Job.Priority { // Others may now evict it.
		w.effects.Opened = append(w.effects.Opened, node.id)
	}
	if !old.Finished() && (old.Size != alloc.Size || old.Claims != alloc.Claims) {
		w.releaseUsage(node, node.usage.Without(old.Size, old.Claims).With(alloc.Size, alloc.Claims))
	}
	if old.Finished() || !alloc.Finished() {
		return
	}
	alloc.FinishTime, alloc.FinishIndex = w.time, w.Index()
	w.releaseUsage(node, node.usage.Without(alloc.Size, alloc.Claims))
	if !job.owns(&alloc) {
		w.removeAlloc(at, &alloc)
	}
}

// releaseUsage sets the usage of a node that may have gained room.
func (w *Writer) releaseUsage(node *nodeRow, usage structs.Usage) {
	node.usage = usage
	w.effects.Nodes, w.effects.Opened = append(w.effects.Nodes, node.id), append(w.effects.Opened, node.id)
}

// removeAlloc forgets a finished allocation.
func (w *Writer) removeAlloc(at Position, alloc *structs.Allocation) {
	w.allocs.remove(at)
	job, node := w.touchAlloc(alloc)
	job.count(alloc, -1)
	w.allocs.noteRemoval(&job.allocs)
	w.allocs.noteRemoval(&node.allocs)
	w.dropNodeIfUnused(node)
}

func (w *Writer) touchAlloc(alloc *structs.Allocation) (*jobRow, *nodeRow) {
	w.topics = append(w.topics, TopicAllocation(alloc.ID))
	w.touchList(listAllocs)
	return w.editJob(alloc.Job.Key()), w.editNodeAllocs(alloc.NodeID)
}
