package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// end tells of an allocation that is not live.
func (h *history) end(alloc *structs.Allocation) {
	if stop := alloc.Noted().Stop; stop.EvalID != "" && stop.Cause != structs.LinkPreempted { // That evaluation is the other job's.
		h.evaluation(stop.EvalID, stop.Index, "stopped it")
	}
	h.cause(alloc, "it")
	if alloc.Override != structs.OverrideNone {
		h.add(structs.Link{Kind: structs.LinkOverride}, "Its disruption budget had nothing to spare, and was overridden %s.", overrides[alloc.Override])
	}
}

var overrides = map[structs.Override]string{
	structs.OverrideDeadline:   "as a deadline had passed",
	structs.OverrideForce:      "by force",
	structs.OverridePreemption: "as no other victim would do",
}

// cause tells of the event that ended an allocation. Here and below, "it" is the word by which the sentence refers to that allocation.
func (h *history) cause(alloc *structs.Allocation, it string) {
	stop := alloc.Noted().Stop
	link := structs.Link{Kind: stop.Cause, Time: stop.Time}
	endedFirst := alloc.Finished() && alloc.Client != structs.ClientLost && (alloc.Desired == structs.DesiredRun || alloc.FinishIndex < stop.Index)
	switch {
	case endedFirst:
		h.exit(alloc, it)
	case alloc.DesiredDescription == structs.StatusAllocMissing:
		h.add(structs.Link{Kind: structs.LinkNodeLost, ID: alloc.NodeID, Time: alloc.FinishTime}, "%s reported that it has no record of %s.", alloc.NodeName, it)
	case stop.Cause == structs.LinkJobVersion:
		h.superseded(alloc, it)
	case stop.Cause == structs.LinkNodeLost:
		h.nodeLost(alloc, it)
	case stop.Cause == structs.LinkPreempted:
		h.preempted(alloc, it)
	case stop.Cause == structs.LinkDrain:
		link.ID, link.Time = alloc.NodeID, stop.Since
		h.add(link, "%s was drained, so %s had to leave.", alloc.NodeName, it)
	case stop.Cause == structs.LinkWindow:
		link.ID = pick(h.veil.Nodes, "", stop.Window)
		h.add(link, "%s was in %s, so %s had to leave.", alloc.NodeName, h.window(stop.Window), it)
	case stop.Cause == structs.LinkOverran:
		h.add(link, "The max_run_duration of %s ran out for %s.", alloc.Job.Group(alloc.Group).MaxRunDuration, it)
	case plainCauses[stop.Cause] != "":
		h.add(link, plainCauses[stop.Cause], it)
	default:
		h.add(structs.Link{Kind: structs.LinkEvaluation, Time: stop.Time, Gone: true}, "No more is known of %s than this: %s.", it, alloc.DesiredDescription)
	}
}

var plainCauses = map[structs.LinkKind]string{
	structs.LinkRequest:   "Somebody asked for %s to be stopped.",
	structs.LinkRebalance: "A rebalance found a better node for %s.",
	structs.LinkReconnect: "The original that %s stood in for came back with its node.",
	structs.LinkGang:      "The gang lost a member, and had no room for another, so %s was stopped until all can be placed.",
}

func (h *history) exit(alloc *structs.Allocation, it string) {
	how, event := taskExit(alloc)
	link := structs.Link{Kind: structs.LinkTaskExit, Time: cmp.Or(event.Time, alloc.FinishTime)}
	h.add(link, "%s reported %s %s: %s.", alloc.NodeName, it, alloc.Client, cmp.Or(how, alloc.ClientDescription, "it gave no reason"))
}

func (h *history) nodeLost(alloc *structs.Allocation, it string) {
	stop := alloc.Noted().Stop
	link := structs.Link{Kind: structs.LinkNodeLost, ID: alloc.NodeID, Time: cmp.Or(stop.Since, stop.Time)}
	switch wait := alloc.DisconnectPolicy().LostAfter; {
	case stop.Since.IsZero():
		h.add(link, "%s was purged, so %s was lost.", alloc.NodeName, it)
	case !alloc.UnknownTime.IsZero() && !alloc.UnknownTime.Add(wait).After(stop.Time):
		link.Time = alloc.UnknownTime
		h.add(link, "%s missed its heartbeat, and did not account for %s within the lost_after of %s.", alloc.NodeName, it, wait)
	default:
		h.add(link, "%s missed its heartbeat, so %s was lost.", alloc.NodeName, it)
	}
}

func (h *history) preempted(alloc *structs.Allocation, it string) {
	link, by := structs.Link{Kind: structs.LinkPreempted, Gone: true}, "an allocation that can no longer be told"
	if other := h.view.Allocation(alloc.PreemptedBy()); other != nil {
		link, by = h.linkToOther(structs.LinkPreempted, other, alloc), h.other(other, alloc)
	} else if alloc.PreemptedBy() != "" {
		by = "an allocation that has been garbage-collected"
	}
	link.Time = alloc.Noted().Stop.Time
	h.add(link, "With a priority of %d, %s was preempted by %s.", alloc.Job.Priority, it, by)
}

// superseded finds the version that had no use for an allocation.
func (h *history) superseded(alloc *structs.Allocation, it string) {
	stop, versions := alloc.Noted().Stop, h.view.JobHistory(alloc.Job.Key())
	link := structs.Link{Kind: structs.LinkJobVersion, Time: stop.Time}
	if stop.JobVersion == nil {
		h.add(link, "The job was purged.")
		return
	}
	i := slices.IndexFunc(versions, func(v structs.JobVersion) bool {
		return v.Job.Version == *stop.JobVersion && v.Job.CreateIndex == alloc.Job.CreateIndex
	})
	switch {
	case *stop.JobVersion == alloc.Job.Version && alloc.Canary:
		h.add(link, "The deployment ended before %s was promoted.", it)
	case *stop.JobVersion == alloc.Job.Version:
		h.add(link, "Another allocation of the same version had the slot, so %s was not needed.", it)
	case i < 0:
		link.Gone = true
		h.add(link, "Version %d of the job had no use for %s, and is no longer kept.", *stop.JobVersion, it)
	case versions[i].Job.Stop:
		link.Time = versions[i].Job.SubmitTime
		h.add(link, "The job was stopped, as version %d.", versions[i].Job.Version)
	default:
		h.submitted(versions[i].Job, ", "+effectOn(alloc, versions[i].Job, it))
	}
}

func effectOn(alloc *structs.Allocation, job *structs.Job, it string) string {
	was, now := alloc.Job.Group(alloc.Group), job.Group(alloc.Group)
	switch {
	case now == nil:
		return fmt.Sprintf("without group %q", alloc.Group)
	case job.StartVersion > alloc.Job.Version:
		return "after the job had been stopped"
	case alloc.DesiredDescription != structs.StatusAllocUpdating && now.Count < was.Count:
		return fmt.Sprintf("and lowered the count from %d to %d", was.Count, now.Count)
	}
	return fmt.Sprintf("and %s could not take it in place", it)
}
