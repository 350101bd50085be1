package scheduler

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// spread counts a group's allocations for one spread block.
type spread struct {
	structs.Spread
	count   int               // the group's
	shares  map[string]*share // by value
	others  *share            // of the values without a target; nil if the spread is even
	missing *share            // of the nodes without the attribute
}

// share is one value of a spread, or several that are counted as one.
type share struct {
	id     int
	weight int64
	over   int64 // how far it is above its due, in hundredths of an allocation
}

func newSpreads(job *structs.Job, group *structs.Group) (spreads []*spread) {
	for _, block := range slices.Concat(job.Spreads, group.Spreads) {
		s := &spread{Spread: block, count: group.Count, shares: map[string]*share{}}
		s.missing = s.newShare(-1, 0)
		rest := 100
		for _, target := range block.Targets {
			s.shares[target.Value] = s.newShare(len(s.shares), target.Percent)
			rest -= target.Percent
		}
		if s.others = s.shares["*"]; s.others == nil && len(block.Targets) > 0 {
			s.others = s.newShare(len(s.shares), rest)
		}
		spreads = append(spreads, s)
	}
	return spreads
}

// newShare makes a value that is due nothing the last resort.
func (s *spread) newShare(id, duePercent int) *share {
	over := -duePercent * s.count
	if duePercent <= 0 {
		over = percent * s.count
	}
	return &share{id: id, weight: int64(s.Weight), over: int64(over)}
}

func (s *spread) shareOf(node *structs.Node) *share {
	value, found := node.Resolve(s.Attribute)
	switch {
	case !found:
		return s.missing
	case s.shares[value] != nil:
	case s.others != nil:
		return s.others
	default:
		s.shares[value] = &share{id: len(s.shares), weight: int64(s.Weight)}
	}
	return s.shares[value]
}

// cost is what the share takes off the score of its nodes. The value furthest
// below its due costs least, so each ends within one allocation of it.
func (s *share) cost() int64 { return s.weight * s.over }

func (s *share) add(allocs int) { s.over += percent * int64(allocs) }
