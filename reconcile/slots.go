package reconcile

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// slots is a run of numbered places and the allocations that claim them. A
// group has one for its count, and one for its canaries.
type slots struct {
	size    int
	canary  bool
	holders []*structs.Allocation // in name order, once contests are settled
	leavers []*structs.Allocation

	taken  []bool // by index, once reserve has run
	lowest int    // no index below it is free
}

func byIndex(a, b *structs.Allocation) int { return cmp.Compare(a.Index, b.Index) }

// splitCanaries divides the holders and leavers between the two runs of slots.
func (g *groupReconciler) splitCanaries() (regular, canaries *slots) {
	regular, canaries = &slots{}, &slots{canary: true}
	regular.holders, canaries.holders = splitOffCanaries(g.holders)
	regular.leavers, canaries.leavers = splitOffCanaries(g.leavers)
	return regular, canaries
}

func splitOffCanaries(allocs []*structs.Allocation) (rest, canaries []*structs.Allocation) {
	rest = slices.DeleteFunc(allocs, func(a *structs.Allocation) bool {
		if a.Canary {
			canaries = append(canaries, a)
		}
		return a.Canary
	})
	return rest, canaries
}

// reserve notes the indexes that the holders have.
func (s *slots) reserve() {
	s.taken = make([]bool, s.size)
	for _, alloc := range s.holders {
		s.take(alloc.Index)
	}
}

// take claims an index, and reports whether it was free.
func (s *slots) take(index int) bool {
	if index >= s.size || s.taken[index] {
		return false
	}
	s.taken[index] = true
	return true
}

// next takes the lowest free index. There is one for each vacancy.
func (s *slots) next() int {
	for !s.take(s.lowest) {
		s.lowest++
	}
	return s.lowest
}

// inherit returns the index for a holder's replacement: its own, unless it
// survived a scale-down with one that is now beyond the count.
func (s *slots) inherit(holder *structs.Allocation) int {
	if holder.Index < s.size || len(s.holders) > s.size {
		return holder.Index
	}
	return s.next()
}

// vacancy is a slot without a holder.
type vacancy struct {
	index  int
	leaver *structs.Allocation // nil if it is a new slot
}

// vacancies names the empty slots: first those that leavers had, then new ones.
// A leaver whose index is beyond the count passes its place on to a free one.
func (s *slots) vacancies() []vacancy {
	empty := make([]vacancy, 0, max(0, s.size-len(s.holders)))
	for _, alloc := range slices.Backward(s.leavers) {
		if len(empty) < cap(empty) && s.take(alloc.Index) {
			empty = append(empty, vacancy{alloc.Index, alloc})
		}
	}
	for _, alloc := range slices.Backward(s.leavers) {
		if len(empty) < cap(empty) && alloc.Index >= s.size {
			empty = append(empty, vacancy{s.next(), alloc})
		}
	}
	slices.SortFunc(empty, func(a, b vacancy) int { return cmp.Compare(a.index, b.index) })
	for len(empty) < cap(empty) {
		empty = append(empty, vacancy{index: s.next()})
	}
	return empty
}
