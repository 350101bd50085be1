package whatif

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Outcome is what becomes of an allocation.
type Outcome string

// The outcomes.
const (
	Evicted  Outcome = "evicted"  // for work of higher priority; it may have found another node
	Stopped  Outcome = "stopped"  // or lost, and nothing runs in its place
	Moved    Outcome = "moved"    // its replacement is on another node
	Replaced Outcome = "replaced" // its replacement is on the same node
	Updated  Outcome = "updated"  // in place
	Started  Outcome = "started"  // it replaces nothing that ran
)

var gravity = []Outcome{Evicted, Stopped, Moved, Replaced, Updated, Started}

// Fate is where one allocation of a group began and ended, whatever came between.
type Fate struct {
	Job      structs.JobKey // of the allocation
	Group    string         // likewise
	Index    int            // the N of "job.group[N]"
	Outcome  Outcome        // what became of it
	From, To string         // the names of nodes, or empty
	Reason   string         // for people
}

// slot is what an allocation and its replacement share.
type slot struct {
	groupKey
	index  int
	nodeID string // only of work that runs on every node
}

func slotOf(a *structs.Allocation) slot {
	if a.Job.Type.PerNode() {
		return slot{groupKey: groupKey{a.Job.Key(), a.Group}, nodeID: a.NodeID}
	}
	return slot{groupKey: groupKey{a.Job.Key(), a.Group}, index: a.Index}
}

// works reports whether an allocation, which may be nil, is wanted and on a node that is heard from.
func works(a *structs.Allocation) bool {
	return a != nil && a.Live() && a.Client != structs.ClientUnknown
}

func fatesBetween(from, to *state.Snapshot) (fates []Fate) {
	if from.Index() == to.Index() {
		return nil
	}
	arrivals := map[slot][]*structs.Allocation{}
	for _, alloc := range to.Allocations("", 0) {
		if alloc.ModifyIndex > from.Index() && works(alloc) && !works(from.Allocation(alloc.ID)) {
			arrivals[slotOf(alloc)] = append(arrivals[slotOf(alloc)], alloc)
		}
	}
	for _, was := range from.Allocations("", 0) {
		switch now := to.Allocation(was.ID); {
		case now == nil || now == was || !works(was):
		case !works(now):
			var heir *structs.Allocation
			if heirs := arrivals[slotOf(was)]; len(heirs) > 0 {
				heir, arrivals[slotOf(was)] = heirs[0], heirs[1:]
			}
			fates = append(fates, departure(to, now, heir))
		case now.Job.Version != was.Job.Version && !sameButForCounts(was, now):
			fates = append(fates, Fate{was.Job.Key(), was.Group, was.Index, Updated, was.NodeName, was.NodeName, structs.StatusAllocInPlace})
		}
	}
	for _, allocs := range arrivals {
		for _, a := range allocs {
			fates = append(fates, Fate{a.Job.Key(), a.Group, a.Index, Started, "", a.NodeName, arrivalReason(from, a)})
		}
	}
	slices.SortFunc(fates, func(a, b Fate) int {
		return cmp.Or(cmp.Compare(slices.Index(gravity, a.Outcome), slices.Index(gravity, b.Outcome)), a.Job.Compare(b.Job), cmp.Compare(a.Group, b.Group),
			cmp.Compare(a.Index, b.Index), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Reason, b.Reason))
	})
	return fates
}

// sameButForCounts keeps scaling from listing every allocation that stays as it is.
func sameButForCounts(was, now *structs.Allocation) bool {
	uncounted := func(a *structs.Allocation) *structs.Job {
		job, group := *a.Job, *a.Job.Group(a.Group)
		group.Count, job.Groups = 0, []*structs.Group{&group}
		return &job
	}
	return uncounted(was).SameSpec(uncounted(now))
}

func departure(s *state.Snapshot, gone, heir *structs.Allocation) Fate {
	fate := Fate{Job: gone.Job.Key(), Group: gone.Group, Index: gone.Index, Outcome: Stopped, From: gone.NodeName, Reason: departureReason(s, gone)}
	if heir != nil {
		if fate.To, fate.Outcome = heir.NodeName, Moved; heir.NodeID == gone.NodeID {
			fate.Outcome = Replaced
		}
	}
	if gone.Desired == structs.DesiredEvict {
		fate.Outcome = Evicted
	}
	return fate
}

func departureReason(s *state.Snapshot, gone *structs.Allocation) string {
	reason := cmp.Or(gone.DesiredDescription, gone.ClientDescription)
	switch by, node := s.Allocation(gone.PreemptedBy()), s.Node(gone.NodeID); {
	case by != nil:
		reason = fmt.Sprintf("evicted for %s, of priority %d", by.Name(), by.Job.Priority)
	case reason != structs.StatusAllocMigrating:
	case gone.Noted().MoveTo != "":
		reason += " by a rebalance"
	case node != nil && node.Drain != nil && node.Ineligible:
		reason += " by a drain"
	}
	if gone.Override != structs.OverrideNone {
		reason += ", beyond its disruption budget"
	}
	return reason
}

func arrivalReason(from *state.Snapshot, a *structs.Allocation) string {
	switch job := from.Job(a.Job.Key()); {
	case job == nil || job.Stop:
		return "its job is new"
	case job.Version < a.Job.Version:
		return "its job has changed"
	case a.Job.Type.PerNode() && from.Node(a.NodeID) == nil:
		return "its node is new"
	}
	return "it was waiting"
}

// without drops the fates that would have come about anyway, wherever they would have led, and counts them.
func without(fates, anyway []Fate) (rest []Fate, dropped int) {
	gist := func(f Fate) Fate {
		if f.To = ""; f.Outcome == Replaced {
			f.Outcome = Moved
		}
		return f
	}
	counts := map[Fate]int{}
	for _, fate := range anyway {
		counts[gist(fate)]++
	}
	for _, fate := range fates {
		if counts[gist(fate)]--; counts[gist(fate)] < 0 {
			rest = append(rest, fate)
		}
	}
	return rest, len(fates) - len(rest)
}
