package plan

import (
	"cmp"

	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Verdict is what may be committed of a plan.
type Verdict struct {
	Accepted *structs.Plan // never nil, though it may be empty
	Rejected int           // how many changes were left out
	Cause    string        // of the first of those
}

// Whole reports whether the plan stands as it was made. Otherwise the job
// needs another.
func (v Verdict) Whole() bool { return v.Cause == "" }

// Verify keeps those changes of a plan that still hold in the current state:
// all or none of them, if the plan is AllAtOnce.
func Verify(current *state.View, plan *structs.Plan) Verdict {
	nothing := *plan
	nothing.Deployment, nothing.Reinstated, nothing.Stops, nothing.Updates, nothing.Placements = nil, nil, nil, nil, nil
	nothing.Unmoved = nil
	v := verifier{state: current, job: current.Job(plan.Job), since: plan.StateIndex, usage: make(map[string]structs.Usage, len(plan.Placements))}
	v.budgets.Source = current
	if cause := v.checkPremises(plan); cause != "" {
		return Verdict{&nothing, plan.Size(), cause}
	}

	accepted := *plan
	accepted.Stops = keep(&v, plan.Stops, v.checkStop)
	accepted.Updates = keep(&v, plan.Updates, v.checkUpdate)
	accepted.Placements = keep(&v, plan.Placements, v.checkPlacement)
	accepted.Overruled = v.overruled
	if v.rejected > 0 && plan.AllAtOnce {
		return Verdict{&nothing, plan.Size(), v.cause}
	}
	return Verdict{&accepted, v.rejected, v.cause}
}

// checkPremises checks what all of a plan rests on.
func (v *verifier) checkPremises(plan *structs.Plan) string {
	if versionIndex(v.job) != plan.JobIndex {
		return "the job has changed"
	}
	if d := v.state.LatestDeployment(plan.Job); d != nil && d.CourseIndex > v.since {
		return "the deployment has changed course"
	}
	if ns := v.state.Namespace(plan.Job.Namespace); ns != nil && ns.ModifyIndex > v.since && ns.Quota != (structs.Quota{}) {
		return "the namespace's quota may have changed"
	}
	for _, id := range plan.Reinstated {
		if v.unchanged(id) == nil {
			return allocFinished
		}
	}
	return ""
}

func versionIndex(job *structs.Job) uint64 {
	if job == nil {
		return 0
	}
	return job.ModifyIndex
}

// verifier replays a plan's changes in order. Its checks return the cause of a
// rejection, or "".
type verifier struct {
	state *state.View
	job   *structs.Job
	since uint64
	usage map[string]structs.Usage // of the nodes that accepted changes touch

	writers *volumeuse.Writers // nil until a placement has volumes

	budgets   disruption.Book
	overruled []structs.Overruling

	// An allocation that was to go has stayed, or has ended in its own way. The
	// placements that follow were chosen, and counted, without knowing that.
	derailed bool
	rejected int
	cause    string
}

// keep returns the changes that pass a check, and copies only if some do not.
func keep[T any](v *verifier, changes []T, check func(*T) string) []T {
	kept, copied := changes, false
	for i := range changes {
		cause := check(&changes[i])
		if cause == "" {
			if copied {
				kept = append(kept, changes[i])
			}
			continue
		}
		if !copied {
			kept, copied = changes[:i:i], true
		}
		if v.rejected++; v.cause == "" {
			v.cause = cause
		}
	}
	return kept
}

const allocFinished = "an allocation has finished"

// unchanged returns an allocation, unless it has finished since the plan was
// made. That may mean that its work is done, or that it is owed a retry.
func (v *verifier) unchanged(id string) *structs.Allocation {
	alloc := v.state.Allocation(id)
	if alloc == nil || alloc.FinishIndex > v.since {
		return nil
	}
	return alloc
}

func (v *verifier) checkStop(stop *structs.Stop) string {
	return v.release(stop.AllocID, func(alloc *structs.Allocation) string { return v.checkMove(alloc, stop.Reason) })
}

// release frees the room of an allocation that is to stop, if it passes a check.
func (v *verifier) release(id string, check func(*structs.Allocation) string) (cause string) {
	switch alloc := v.unchanged(id); {
	case alloc == nil:
		cause = allocFinished
	case alloc.Live():
		if cause = check(alloc); cause == "" {
			v.usage[alloc.NodeID] = v.usageOf(alloc.NodeID).Without(alloc.Size, alloc.Claims)
		}
	}
	v.derailed = v.derailed || cause != ""
	return cause
}

func (v *verifier) checkUpdate(id *string) string {
	if v.unchanged(*id) == nil {
		return allocFinished
	}
	return ""
}

func (v *verifier) checkPlacement(p *structs.Placement) string {
	if v.derailed {
		return "it rests on a change that was rejected"
	}
	if cause := v.checkLineage(p); cause != "" {
		return cause
	}
	if p.StopReason == "" && p.Evicts == nil {
		return v.occupy(p)
	}
	overruled := v.overruled
	cause := v.makeWay(p)
	if cause == "" {
		cause = v.occupy(p)
	}
	if v.derailed = cause != ""; v.derailed {
		v.overruled = overruled
	}
	return cause
}

// checkLineage checks the allocations that a placement takes after.
func (v *verifier) checkLineage(p *structs.Placement) string {
	if p.VersionOf != "" && v.state.Allocation(p.VersionOf) == nil {
		return allocFinished
	}
	if p.Handover != structs.HandoverNone || p.Fallback != nil && p.Fallback.Reserved {
		if original := v.unchanged(p.Previous); original == nil || !original.Live() {
			return allocFinished
		}
	}
	if standsIn := p.Previous != "" && p.StopReason == "" && p.Retries != nil; standsIn {
		if original := v.state.Allocation(p.Previous); original == nil || original.Client != structs.ClientUnknown {
			return "an allocation has come back"
		}
	}
	return ""
}

// makeWay frees the room of what a placement replaces and evicts.
func (v *verifier) makeWay(p *structs.Placement) (cause string) {
	if p.StopReason != "" {
		cause = v.checkStop(&structs.Stop{AllocID: p.Previous, Reason: p.StopReason})
	}
	for _, id := range p.Evicts {
		cause = cmp.Or(cause, v.release(id, func(victim *structs.Allocation) string { return v.checkEviction(victim, p.OverBudget) }))
	}
	return cause
}

func (v *verifier) occupy(p *structs.Placement) string {
	node, used := v.state.NodeUsage(p.NodeID)
	if planned, touched := v.usage[p.NodeID]; touched {
		used = planned
	}
	switch {
	case node == nil || !node.Schedulable():
		return "a node no longer takes placements"
	case node.ModifyIndex > v.since:
		return "a node has changed"
	case node.Lacks(used, p.Size) != "" || used.Collides(p.Claims) || node.LacksCustom(used, p.Claims) != "":
		return "a node no longer has room"
	}
	if cause := v.holdVolumes(node, p); cause != "" {
		return cause
	}
	v.usage[p.NodeID] = used.With(p.Size, p.Claims)
	return ""
}

// holdVolumes checks who else writes to a placement's volumes. Any change to
// the volumes themselves is a change to the node.
func (v *verifier) holdVolumes(node *structs.Node, p *structs.Placement) string {
	if len(node.HostVolumes)+len(node.Volumes) == 0 {
		return ""
	}
	job := v.job
	if p.VersionOf != "" {
		job = v.state.Allocation(p.VersionOf).Job
	}
	writer := volumeuse.Writer{ID: p.ID, Job: job, Group: job.Group(p.Group), Index: p.Index, Previous: p.Previous, Handover: p.Handover}
	if len(writer.Group.Volumes) == 0 {
		return ""
	}
	if v.writers == nil {
		v.writers = volumeuse.NewWriters(v.state.NodeAllocations)
	}
	cause := v.writers.Conflict(node, writer)
	if cause == "" {
		v.writers.Add(node, writer)
	}
	return cause
}

func (v *verifier) usageOf(nodeID string) structs.Usage {
	used, touched := v.usage[nodeID]
	if !touched {
		_, used = v.state.NodeUsage(nodeID)
	}
	return used
}
