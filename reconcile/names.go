package reconcile

import "github.com/drover-sched/drover/structs"

// nameIndex hands out the indexes below a group's count that no holder has.
// There are never more holders than the count, so it cannot run out.
type nameIndex struct {
	taken  []bool
	lowest int // no index below it is free
}

func newNameIndex(count int, holders []*structs.Allocation) *nameIndex {
	names := &nameIndex{taken: make([]bool, count)}
	for _, alloc := range holders {
		if alloc.Index < count {
			names.taken[alloc.Index] = true
		}
	}
	return names
}

// next takes the lowest free index.
func (n *nameIndex) next() int {
	for n.taken[n.lowest] {
		n.lowest++
	}
	n.taken[n.lowest] = true
	return n.lowest
}

// inherit returns the index for a holder's replacement: its own, unless it
// survived a scale-down with one that is now beyond the count.
func (n *nameIndex) inherit(holder *structs.Allocation) int {
	if holder.Index < len(n.taken) {
		return holder.Index
	}
	return n.next()
}
