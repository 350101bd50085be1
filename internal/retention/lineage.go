package retention

import (
	"iter"

	"github.com/drover-sched/drover/structs"
)

// Lineage traces the allocations of groups with a fallback policy back through
// the updates that led to them. It indexes them only if it is asked about one.
type Lineage struct {
	Allocs []*structs.Allocation // of one job
	byID   map[string]*structs.Allocation
}

// Forerunners yields, newest first, the allocations whose versions one may fall back
// to, or has: those that it has updated on its node, as far as the last that proved good.
// They must be kept for as long as [Needs] reports true of it.
func (l *Lineage) Forerunners(alloc *structs.Allocation) iter.Seq[*structs.Allocation] {
	return func(yield func(*structs.Allocation) bool) {
		for a := alloc; a.Fallback != nil && a.Fallback.Verdict != structs.FallbackReady; {
			a = l.find(a.Previous)
			if a == nil || a.NodeID != alloc.NodeID || a.DesiredDescription != structs.StatusAllocUpdating || !yield(a) {
				return
			}
		}
	}
}

// FellBackTo returns the forerunner whose version an allocation runs in place of its own, or nil.
func (l *Lineage) FellBackTo(alloc *structs.Allocation) *structs.Allocation {
	if !alloc.FellBack() {
		return nil
	}
	for forerunner := range l.Forerunners(alloc) {
		if forerunner.Job.Version == alloc.Fallback.RunningVersion {
			return forerunner
		}
	}
	return nil
}

func (l *Lineage) find(id string) *structs.Allocation {
	if l.byID == nil {
		l.byID = make(map[string]*structs.Allocation, len(l.Allocs))
		for _, alloc := range l.Allocs {
			l.byID[alloc.ID] = alloc
		}
	}
	return l.byID[id]
}
