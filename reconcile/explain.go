package reconcile

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Holdup is something that a group lacks, and for which [Reconcile] asks no place.
type Holdup struct {
	Cause structs.Cause       // why it is left undone
	Group string              // its name
	Alloc *structs.Allocation // nil for a slot that has had none
	Until time.Time           // when it ends by itself, if it does
}

// Explain returns what Reconcile leaves undone. It reconciles again and reads
// the outcome, so that an evaluation need keep no account of it.
func Explain(in Input) (holdups []Holdup) {
	byGroup, names := splitByGroup(in)
	for _, name := range names {
		if group := byGroup[name].group; group != nil && group.Count > 0 {
			holdups = append(holdups, newReview(in, *byGroup[name]).holdups()...)
		}
	}
	return holdups
}

// review is a group that has been reconciled.
type review struct {
	*groupReconciler
	staying []*structs.Allocation        // the holders that are not stopped
	tended  map[*structs.Allocation]bool // those that are updated or followed
	due     map[*structs.Allocation]time.Time
}

func newReview(in Input, allocs groupAllocs) *review {
	before := groupReconciler{Input: in, groupAllocs: allocs, result: &Result{}}
	before.sortAllocs()
	r := &review{
		groupReconciler: &groupReconciler{Input: in, groupAllocs: allocs, result: &Result{}},
		tended:          map[*structs.Allocation]bool{}, due: map[*structs.Allocation]time.Time{},
	}
	r.reconcile()
	stopped := map[*structs.Allocation]bool{}
	for _, stop := range r.result.Stops {
		stopped[stop.Alloc] = true
	}
	r.staying = slices.DeleteFunc(before.holders, func(a *structs.Allocation) bool { return stopped[a] })
	for _, update := range r.result.Updates {
		r.tended[update.Alloc] = true
	}
	r.notePlaces()
	for _, p := range r.result.Postponed {
		if p.Trigger != structs.TriggerDisconnectTimeout {
			r.due[p.Alloc] = p.Until
		}
	}
	return r
}

// notePlaces takes those that share a limit to be made in order.
func (r *review) notePlaces() {
	made := map[*int]int{}
	for _, place := range r.result.Places {
		if made[place.Limit]++; place.Limit == nil || made[place.Limit] <= *place.Limit {
			r.tended[place.Previous] = true
		}
	}
}

func (r *review) holdups() (all []Holdup) {
	add := func(cause structs.Cause, alloc *structs.Allocation) {
		all = append(all, Holdup{cause, r.group.Name, alloc, r.due[alloc]})
	}
	for _, alloc := range r.staying {
		if cause := r.causeFor(alloc); cause != "" && !r.tended[alloc] {
			add(cause, alloc)
		}
		if original := r.handing[alloc.Index]; original != nil && !alloc.Canary {
			add(structs.CauseSurge, original)
		}
	}
	empty := r.emptySlots()
	for _, p := range r.result.Postponed {
		if p.Trigger == structs.TriggerAllocFailure {
			add(structs.CauseMayStillRun, p.Alloc)
			empty--
		}
	}
	for ; r.frozen() && empty > 0; empty-- {
		add(r.freeze(), nil)
	}
	return all
}

// causeFor says what is amiss with a holder that is left alone, if anything.
func (r *review) causeFor(alloc *structs.Allocation) structs.Cause {
	switch {
	case succeeded(alloc):
		return ""
	case !r.due[alloc].IsZero():
		return structs.CauseRescheduleDelay
	case !alloc.Live() && r.failed && (r.condemned(alloc) || r.needsRestart(alloc)):
		return structs.CauseDeploymentFailed
	case !alloc.Live():
		return structs.CauseNoReschedule
	case alloc.Client == structs.ClientUnknown:
		return structs.CauseDisconnected
	case r.outdated(alloc) && r.frozen():
		return r.freeze()
	case r.outdated(alloc) && r.mayDisrupt(alloc):
		return structs.CauseRollout
	case r.outdated(alloc), r.wantedOff(alloc) && !r.mayDisrupt(alloc):
		return structs.CauseBudget
	case alloc.Client == structs.ClientPending:
		return structs.CauseStarting
	case r.wantedOff(alloc):
		return structs.CauseMigration
	}
	return ""
}

func (r *review) wantedOff(alloc *structs.Allocation) bool {
	return r.Job.Type == structs.JobTypeService &&
		(r.leaving(alloc) || alloc.Noted().MoveTo != "" || r.Nodes.Node(alloc.NodeID).Maintenance.Open)
}

func (r *review) freeze() structs.Cause {
	switch {
	case r.failed:
		return structs.CauseDeploymentFailed
	case r.paused:
		return structs.CauseDeploymentPaused
	}
	return structs.CauseUnpromoted
}

// emptySlots counts those that have no holder, and are to get none.
func (r *review) emptySlots() int {
	if r.Job.Type.PerNode() {
		return r.emptyNodes()
	}
	holders := map[*structs.Allocation]bool{}
	for _, alloc := range slices.Concat(r.staying, r.result.Reinstated) {
		if !alloc.Canary {
			holders[alloc] = true
		}
	}
	empty := r.group.Count - len(holders)
	for _, place := range r.result.Places {
		if !place.Canary && !holders[place.Previous] {
			empty--
		}
	}
	return empty
}

func (r *review) emptyNodes() (empty int) {
	if !r.frozen() {
		return 0
	}
	taken := map[string]bool{}
	for _, alloc := range r.staying {
		taken[alloc.NodeID] = true
	}
	for _, place := range r.result.Places {
		taken[place.Node.ID] = true
	}
	for node := range r.Nodes.Suiting(r.Job, r.group) {
		if !taken[node.ID] {
			empty++
		}
	}
	return empty
}
