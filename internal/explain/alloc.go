package explain

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/internal/constraint"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// These bound a history.
const (
	mostEarlierEvals = 8
	mostVictims      = 16
)

// Allocation says why an allocation is on its node, and why it stopped.
func Allocation(view *state.View, alloc *structs.Allocation, veil structs.Veil) *structs.AllocExplanation {
	placed, stopped := &history{wording: wording{veil}, view: view}, &history{wording: wording{veil}, view: view}
	placed.placement(alloc)
	if !alloc.Live() {
		stopped.end(alloc)
		stopped.successor(alloc)
	}
	return &structs.AllocExplanation{
		ID: alloc.ID, Name: alloc.Name(), Job: alloc.Job.Key(), Placed: placed.links, Stopped: stopped.links,
		Summary: fmt.Sprintf("Allocation %s (%s) is %s on %s%s.", words.ShortID(alloc.ID), alloc.Name(), alloc.Client, alloc.NodeName,
			pick(alloc.Desired == structs.DesiredRun, "", ", and was told to stop")),
	}
}

// history is a chain of links as it is being written.
type history struct {
	wording
	view  *state.View
	links []structs.Link
}

func (h *history) add(link structs.Link, format string, args ...any) {
	link.Text = fmt.Sprintf(format, args...)
	h.links = append(h.links, link)
}

func (h *history) placement(alloc *structs.Allocation) {
	updated := alloc.Job.ModifyIndex > alloc.CreateIndex
	if updated {
		h.add(structs.Link{Kind: structs.LinkEvaluation, Time: alloc.CreateTime, Gone: true},
			"It was placed for an earlier version, by an evaluation that it no longer records.")
		h.evaluation(alloc.EvalID, 0, fmt.Sprintf("updated it in place to version %d", alloc.Job.Version))
	} else {
		h.evaluation(alloc.EvalID, alloc.CreateIndex, "placed it"+pick(alloc.Canary, " as a canary", ""))
	}
	if alloc.Previous != "" {
		h.predecessor(alloc)
	}
	if alloc.Previous == "" || updated {
		h.submitted(alloc.Job, "")
	}
	h.rules(alloc)
	h.victims(alloc)
}

// evaluation tells of the one that made a change, of those whose work it did, and of those that led to it.
func (h *history) evaluation(id string, index uint64, did string) {
	eval := h.view.Evaluation(id)
	if eval == nil {
		h.add(structs.Link{Kind: structs.LinkEvaluation, ID: id, Gone: true}, "Evaluation %s %s, and has been garbage-collected.", words.ShortID(id), did)
		return
	}
	h.add(linkTo(eval), "Evaluation %s %s, and was called for by %s.", words.ShortID(id), did, h.trigger(eval))
	var others []string
	for _, other := range h.view.JobEvaluations(eval.Job) {
		if other.Status == structs.EvalCanceled && other.ModifyIndex == index && other.WaitUntil.IsZero() && !slices.Contains(others, h.trigger(other)) {
			others = append(others, h.trigger(other))
		}
	}
	if others != nil {
		h.add(structs.Link{Kind: structs.LinkEvaluation}, "That also did the work of others, which were called for by %s.", list(others[:min(len(others), mostEarlierEvals)]))
	}
	h.earlier(eval)
}

func (h *history) earlier(eval *structs.Evaluation) {
	for range mostEarlierEvals {
		id := eval.PreviousEval
		if id == "" {
			return
		}
		if eval = h.view.Evaluation(id); eval == nil {
			h.add(structs.Link{Kind: structs.LinkEvaluation, ID: id, Gone: true}, "That followed evaluation %s, which has been garbage-collected.", words.ShortID(id))
			return
		}
		h.add(linkTo(eval), "That followed evaluation %s, which was called for by %s.", words.ShortID(id), h.trigger(eval))
	}
}

func linkTo(eval *structs.Evaluation) structs.Link {
	return structs.Link{Kind: structs.LinkEvaluation, ID: eval.ID, Time: eval.CreateTime}
}

var triggers = map[structs.Trigger]string{
	structs.TriggerJobRegister:       "a submission or evaluation of the job",
	structs.TriggerJobDeregister:     "a stop of the job",
	structs.TriggerJobScaling:        "a change of count",
	structs.TriggerNodeUpdate:        "a change to a node",
	structs.TriggerAllocStop:         "a request to stop an allocation",
	structs.TriggerAllocFailure:      "an allocation's failure",
	structs.TriggerReschedule:        "the end of a reschedule delay",
	structs.TriggerQueuedAllocs:      "a wait in the queue",
	structs.TriggerMaxPlans:          "conflicts between plans",
	structs.TriggerFailedFollowup:    "an evaluation that failed",
	structs.TriggerDeployment:        "the progress of a deployment",
	structs.TriggerNodeDrain:         "a drain",
	structs.TriggerReconnect:         "a node's return",
	structs.TriggerDisconnectTimeout: "the end of a disconnect window",
	structs.TriggerPreemption:        "a preemption",
	structs.TriggerPeriodic:          "a periodic launch",
	structs.TriggerRunTimeout:        "max_run_duration",
	structs.TriggerDisruption:        "a change in a disruption budget",
	structs.TriggerMaintenance:       "a maintenance window",
	structs.TriggerRebalance:         "a rebalance",
}

func (h *history) trigger(eval *structs.Evaluation) string {
	text, known := triggers[eval.TriggeredBy]
	switch node := h.view.Node(eval.NodeID); {
	case !known:
		return string(eval.TriggeredBy)
	case eval.Cause != "":
		return words.Aside(text, string(eval.Cause))
	case node != nil && !h.veil.Nodes:
		return words.Aside(text, node.Name)
	}
	return text
}

func (h *history) predecessor(alloc *structs.Allocation) {
	link, previous := structs.Link{Kind: structs.LinkReplaced, ID: alloc.Previous}, h.view.Allocation(alloc.Previous)
	if link.Gone = previous == nil; link.Gone {
		h.add(link, "It replaced allocation %s, which has been garbage-collected.", words.ShortID(link.ID))
		return
	}
	switch named := fmt.Sprintf("allocation %s on %s", words.ShortID(link.ID), previous.NodeName); {
	case !previous.Live():
		h.add(link, "It replaced %s%s.", named, pick(len(alloc.Retries) > 0 && previous.Client == structs.ClientFailed, ", as a reschedule", ""))
		h.cause(previous, "that one")
	case previous.Handover != structs.HandoverNone:
		h.add(link, "It is to replace %s once it is healthy: %s.", named, previous.Handover.Reason())
	default:
		h.add(link, "It was a stand-in for %s, whose node was disconnected.", named)
	}
}

func (h *history) successor(alloc *structs.Allocation) {
	link, next := structs.Link{Kind: structs.LinkSuccessor, ID: alloc.Next}, h.view.Allocation(alloc.Next)
	switch {
	case next != nil:
		link.Time = next.CreateTime
		h.add(link, "Allocation %s replaced it, on %s.", words.ShortID(link.ID), next.NodeName)
	case link.ID != "":
		link.Gone = true
		h.add(link, "Allocation %s replaced it, and has been garbage-collected.", words.ShortID(link.ID))
	}
}

func (h *history) submitted(job *structs.Job, effect string) {
	link := structs.Link{Kind: structs.LinkJobVersion, Time: job.SubmitTime}
	switch origin := job.Origin; {
	case job.Rollback:
		h.add(link, "Version %d of the job rolled it back to a stable one%s.", job.Version, effect)
	case origin != nil && job.Version == 0:
		h.add(link, "The job was %s job %q%s.", pick(origin.Dispatched, "dispatched from", "launched by"), origin.ParentID, effect)
	default:
		h.add(link, "Version %d of the job was submitted%s.", job.Version, effect)
	}
}

// rules judges the node as it is now, since nothing records how it was.
func (h *history) rules(alloc *structs.Allocation) {
	job, group, node := alloc.Job, alloc.Job.Group(alloc.Group), h.view.Node(alloc.NodeID)
	constraints, affinities := slices.Concat(job.Constraints, group.Constraints), slices.Concat(job.Affinities, group.Affinities)
	for _, task := range group.Tasks {
		constraints, affinities = append(constraints, task.Constraints...), append(affinities, task.Affinities...)
	}
	link, spreads := structs.Link{Kind: structs.LinkRule}, slices.Concat(job.Spreads, group.Spreads)
	if node == nil {
		h.add(structs.Link{Kind: structs.LinkRule, ID: alloc.NodeID, Gone: true}, "%s has been purged, so how it suited cannot be told.", alloc.NodeName)
		constraints, affinities, spreads = nil, nil, nil
	}
	for _, c := range constraints {
		distinct := c.Operator == structs.OpDistinctHosts || c.Operator == structs.OpDistinctProperty
		h.add(link, "%s met the constraint %s%s.", alloc.NodeName, rule(c), pick(distinct || constraint.OnNodes(c)(node), "", ", and no longer does"))
	}
	for _, a := range affinities {
		h.add(link, "%s %s the affinity %s, of weight %d.", alloc.NodeName, pick(constraint.OnNodes(a.Constraint)(node), "meets", "does not meet"), rule(a.Constraint), a.Weight)
	}
	for _, spread := range spreads {
		h.spread(alloc, node, spread.Attribute)
	}
	h.add(structs.Link{Kind: structs.LinkScore}, "Its score there was %.3f, for how well it packed and the affinities that it met.", alloc.Score)
}

func (h *history) spread(alloc *structs.Allocation, node *structs.Node, attribute string) {
	value, found := node.Resolve(attribute)
	alike, all := 0, 0
	for _, sibling := range h.view.JobAllocations(alloc.Job.Key()) {
		if other := h.view.Node(sibling.NodeID); other != nil && sibling.Live() && sibling.Group == alloc.Group {
			if has, _ := other.Resolve(attribute); has == value {
				alike++
			}
			all++
		}
	}
	share := pick(h.veil.Nodes, "its value", pick(found, fmt.Sprintf("%.80q", value), "no value"))
	h.add(structs.Link{Kind: structs.LinkRule}, "The group is spread over %s, where %s has %d of its %d.", attribute, share, alike, all)
}

func (h *history) victims(alloc *structs.Allocation) {
	victims := slices.DeleteFunc(h.view.NodeAllocations(alloc.NodeID), func(a *structs.Allocation) bool { return a.PreemptedBy() != alloc.ID })
	for _, victim := range victims[:min(len(victims), mostVictims)] {
		h.add(h.linkToOther(structs.LinkEvicted, victim, alloc), "It evicted %s.", h.other(victim, alloc))
	}
	if more := len(victims) - mostVictims; more > 0 {
		h.add(structs.Link{Kind: structs.LinkEvicted}, "It evicted %d more.", more)
	}
}

// other names an allocation of another job, as far as the veil allows.
func (h *history) other(other, own *structs.Allocation) string {
	job := h.jobName(other.Job.Key(), own.Job.Key())
	if !h.shows(other.Job.Key(), own.Job.Key()) {
		return "an allocation of " + job
	}
	return fmt.Sprintf("allocation %s of %s, whose priority is %d", words.ShortID(other.ID), job, other.Job.Priority)
}

func (h *history) linkToOther(kind structs.LinkKind, other, own *structs.Allocation) structs.Link {
	return structs.Link{Kind: kind, ID: pick(h.shows(other.Job.Key(), own.Job.Key()), other.ID, "")}
}
