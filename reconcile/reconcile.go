package reconcile

import (
	"iter"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Input is all that a reconciler may know.
type Input struct {
	Job        *structs.Job          // nil if it was purged
	Deployment *structs.Deployment   // of this version of the job, if it has one
	Allocs     []*structs.Allocation // all of that job ID, oldest first
	Nodes      Nodes                 // required
	Now        time.Time             // decides which delays and deadlines have passed

	// Offers is the job's, by maintenance window.
	Offers map[string]*structs.Offer
	// MoveDue reports whether an allocation that a rebalance is to move can go now. Without it, none can.
	MoveDue func(*structs.Allocation) bool
	// Vacating is for a trial. A service's allocations on these nodes all move at once, if there is room.
	Vacating map[string]bool
}

// Nodes answers a reconciler's questions about the cluster.
type Nodes interface {
	// Node returns a node, or nil if it was purged.
	Node(id string) *structs.Node
	// Suiting yields the schedulable nodes that meet a group's constraints.
	Suiting(job *structs.Job, group *structs.Group) iter.Seq[*structs.Node]
	// Suits reports whether an allocation's node meets those of a group's
	// constraints that do not depend on other allocations.
	Suits(group *structs.Group, alloc *structs.Allocation) bool
	// Admit reports whether an allocation of an older version meets the
	// group's constraints where it is. If so, it counts against the distinct
	// constraints of those that are asked about later.
	Admit(group *structs.Group, alloc *structs.Allocation) bool
	// Retract undoes an Admit that reported true.
	Retract(group *structs.Group, alloc *structs.Allocation)
}

// Result is what must change. Each list is in the order of the job's groups.
type Result struct {
	Reinstated []*structs.Allocation // take their slots back from their stand-ins, or from surges that are given up
	Stops      []Change              // that are made whatever is placed
	Updates    []Change              // in place
	Places     []Place               // to find nodes for
	Postponed  []Postponed           // which call for later evaluations
	Done       []*structs.Allocation // sysbatch work that has ended, and still counts for distinct constraints
	// Targets is what the version's deployment is to achieve in each group. It
	// is empty unless that is active or yet to begin.
	Targets []structs.DeploymentGroup
	Counts  map[string]structs.GroupChanges // by group
	// Unsettled says that these changes open the way for more, with nothing else to prompt them.
	Unsettled bool
}

// Change is something to do to an existing allocation.
type Change struct {
	Alloc  *structs.Allocation // one of the input's
	Reason string              // such as [structs.StatusAllocLost]
	Slot   structs.SlotFate    // for a stop
}

// Place is an allocation to start.
type Place struct {
	Job     *structs.Job   // the version that it runs
	Group   *structs.Group // of that version
	Index   int            // the number in its name; 0 in a per-node job
	Node    *structs.Node  // nil leaves the choice to the scheduler
	Canary  bool           // it runs a version that awaits promotion
	Planned bool           // it goes where a rebalance is to move Previous, or not at all
	// VersionOf, unless nil, is the allocation whose older version Job is.
	VersionOf *structs.Allocation

	// Previous is the allocation that it follows, if any. With a StopReason,
	// that one must stop once a place is found, and must not if none is. With
	// a Handover it runs on beside the new one.
	Previous   *structs.Allocation
	StopReason string           // what Previous is stopped for
	Handover   structs.Handover // why Previous runs on
	Retries    []structs.Retry  // its history of reschedules, with this one

	// Limit, unless nil, is shared by places of which only so many may be made.
	// The scheduler counts it down, since it knows which have room.
	Limit *int
}

// Postponed is an allocation about which something falls due later.
type Postponed struct {
	Alloc   *structs.Allocation // one of the input's
	Until   time.Time           // when to evaluate the job again
	Trigger structs.Trigger     // of that evaluation
}

// Reconcile runs the reconciler for the job's type on each of its groups.
func Reconcile(in Input) Result {
	result := Result{Counts: map[string]structs.GroupChanges{}}
	byGroup, names := splitByGroup(in)
	for _, name := range names {
		g := groupReconciler{Input: in, groupAllocs: *byGroup[name], result: &result}
		g.reconcile()
		if g.group != nil || g.counts != (structs.GroupChanges{}) {
			result.Counts[name] = g.counts
		}
	}
	return result
}

// groupAllocs is a group's name as the job and the allocations know it.
type groupAllocs struct {
	group  *structs.Group // nil if the job no longer has it, or is stopped
	allocs []*structs.Allocation
}

// splitByGroup returns the job's groups in order, then those that only
// allocations still name.
func splitByGroup(in Input) (byGroup map[string]*groupAllocs, names []string) {
	byGroup = map[string]*groupAllocs{}
	entry := func(name string) *groupAllocs {
		if byGroup[name] == nil {
			byGroup[name], names = &groupAllocs{}, append(names, name)
		}
		return byGroup[name]
	}
	if in.Job != nil && !in.Job.Stop {
		for _, group := range in.Job.Groups {
			entry(group.Name).group = group
		}
	}
	for _, alloc := range in.Allocs {
		e := entry(alloc.Group)
		e.allocs = append(e.allocs, alloc)
	}
	return byGroup, names
}
