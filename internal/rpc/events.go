package rpc

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// EventBatch carries events, with their allocations set apart so that each keeps its job.
type EventBatch struct {
	Events []structs.Event
	Allocs Allocs
	Owners []int // for each allocation, the position of its event
}

// PackEvents prepares events for sending.
func PackEvents(events []structs.Event) EventBatch {
	batch := EventBatch{Events: slices.Clone(events)}
	var allocs []*structs.Allocation
	for i, event := range events {
		if event.Allocation != nil {
			allocs, batch.Owners = append(allocs, event.Allocation), append(batch.Owners, i)
			batch.Events[i].Allocation = nil
		}
	}
	batch.Allocs = PackAllocs(allocs)
	return batch
}

// Unpack gives the events that were received their allocations.
func (b EventBatch) Unpack() []structs.Event {
	for i, alloc := range b.Allocs.Unpack() {
		b.Events[b.Owners[i]].Allocation = alloc
	}
	return b.Events
}
