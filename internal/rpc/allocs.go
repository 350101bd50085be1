package rpc

import "github.com/drover-sched/drover/structs"

// Allocs carries allocations, with each version of a job sent once.
type Allocs struct {
	Jobs   map[uint64]*structs.Job // by ModifyIndex
	Allocs []linkedAlloc
}

type linkedAlloc struct {
	Job   uint64
	Alloc *structs.Allocation
}

// PackAllocs prepares allocations for sending.
func PackAllocs(allocs []*structs.Allocation) Allocs {
	packed := Allocs{Jobs: map[uint64]*structs.Job{}}
	for _, alloc := range allocs {
		packed.Jobs[alloc.Job.ModifyIndex] = alloc.Job
		packed.Allocs = append(packed.Allocs, linkedAlloc{alloc.Job.ModifyIndex, alloc})
	}
	return packed
}

// PackAlloc is PackAllocs for one.
func PackAlloc(alloc *structs.Allocation) Allocs { return PackAllocs([]*structs.Allocation{alloc}) }

// Unpack gives the allocations that were received their jobs.
func (a Allocs) Unpack() []*structs.Allocation {
	allocs := make([]*structs.Allocation, len(a.Allocs))
	for i, linked := range a.Allocs {
		linked.Alloc.Job = a.Jobs[linked.Job]
		allocs[i] = linked.Alloc
	}
	return allocs
}
