package rpc

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// A node's list of allocations changes a little at a time, and its jobs are most
// of its size. So a caller that has the list at some index is sent only what is new.

// AssignedRequest asks for a node's allocations.
type AssignedRequest struct {
	Auth structs.NodeAuth
	Have uint64 // the index of the list that the caller has, or 0
}

// Assigned is the changes to a node's list.
type Assigned struct {
	Whole   bool // they are changes to an empty list, whatever the caller has
	Total   int  // how many the list now has
	Changed []assignedAlloc
	Jobs    []*structs.Job // each with one group; those that the caller should have are left out
}

type assignedAlloc struct {
	Job   uint64 // its ModifyIndex
	Alloc *structs.Allocation
}

type jobPart struct {
	index uint64
	group string
}

// PackAssigned returns what has changed in a list since an index.
func PackAssigned(allocs []*structs.Allocation, have uint64) Assigned {
	packed, sent := Assigned{Whole: have == 0, Total: len(allocs)}, map[jobPart]bool{}
	for _, alloc := range allocs {
		if alloc.ModifyIndex <= have {
			continue
		}
		packed.Changed = append(packed.Changed, assignedAlloc{alloc.Job.ModifyIndex, alloc})
		if part := (jobPart{alloc.Job.ModifyIndex, alloc.Group}); max(alloc.CreateIndex, part.index) > have && !sent[part] {
			packed.Jobs, sent[part] = append(packed.Jobs, alloc.Job.Only(alloc.Group)), true
		}
	}
	return packed
}

// Apply returns the list that the changes make of the caller's. It fails if one
// was forgotten, or took a version that the caller lacks: ask for the whole list then.
func (a Assigned) Apply(had []*structs.Allocation) (allocs []*structs.Allocation, ok bool) {
	if a.Whole {
		had = nil
	}
	jobs, at := make(map[jobPart]*structs.Job, len(a.Jobs)), make(map[string]int, len(had))
	for _, job := range a.Jobs {
		jobs[jobPart{job.ModifyIndex, job.Groups[0].Name}] = job
	}
	for i, alloc := range had {
		at[alloc.ID] = i
	}
	allocs = slices.Clone(had)
	for _, changed := range a.Changed {
		alloc := changed.Alloc
		alloc.Job = jobs[jobPart{changed.Job, alloc.Group}]
		if i, known := at[alloc.ID]; known {
			if had[i].Job.ModifyIndex == changed.Job {
				alloc.Job = had[i].Job
			}
			allocs[i] = alloc
		} else {
			allocs = append(allocs, alloc)
		}
		if alloc.Job == nil {
			return nil, false
		}
	}
	return allocs, len(allocs) == a.Total
}
