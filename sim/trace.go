package sim

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sched/drover/sim/internal/check"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// tracer words the decisions in a commit, from the states before and after it.
type tracer struct {
	out     io.Writer
	cluster *Cluster
}

func (t tracer) line(format string, args ...any) { _, _ = fmt.Fprintf(t.out, format+"\n", args...) }

func (t tracer) commit(commit check.Commit) {
	before, after := commit.Before, commit.After
	for node := range after.Nodes("") {
		if was := before.Node(node.ID); was != nil {
			t.node(was, node)
		}
	}
	t.allocations(before, after)
	for _, d := range after.Deployments("", 0) {
		if was := before.Deployment(d.ID); was == nil || was.Description() != d.Description() {
			t.line("%s v%d: %s", d.Job.ID, d.JobVersion, d.Description())
		}
	}
	for _, eval := range after.Evaluations("", 0) {
		if eval.ModifyIndex > before.Index() {
			t.evaluation(before.Evaluation(eval.ID), eval)
		}
	}
	for was := range before.Windows() {
		if after.Window(was.Name) == nil {
			t.line("window %s ended", was.Name)
		}
	}
	for window := range after.Windows() {
		t.window(cmp.Or(before.Window(window.Name), &structs.Window{}), window)
	}
}

// window leaves out an offer that the engine is about to answer.
func (t tracer) window(was, window *structs.Window) {
	for _, machine := range window.Machines {
		if old := was.Machine(machine.NodeID); old == nil || old.Mode != machine.Mode {
			t.line("%s", machineLine(window, machine))
		}
	}
	for _, offer := range window.Offers {
		if old := was.Offer(offer.Job); (old == nil || *old != offer) && (!offer.Automatic || offer.Status != structs.OfferUnknown) {
			t.line("%s", offerLine(offer))
		}
	}
}

// node leaves out a node's first arrival.
func (t tracer) node(was, node *structs.Node) {
	if was.Status != node.Status && (was.Status != structs.NodeInitializing || was.ModifyIndex != was.CreateIndex) {
		t.line("node %s %s", node.Name, node.Status)
	}
	if node.Drain != was.Drain && !node.Draining() && node.ModifyIndex != was.ModifyIndex {
		t.line("node %s drain %s", node.Name, node.Drain.Status)
	}
}

// allocations lists the changes by name, with a slot's stop before its placement.
func (t tracer) allocations(before, after *state.Snapshot) {
	var changed []*structs.Allocation
	for _, alloc := range after.Allocations("", 0) {
		if alloc.ModifyIndex > before.Index() {
			changed = append(changed, alloc)
		}
	}
	slices.SortStableFunc(changed, byName)
	for _, alloc := range changed {
		switch was := before.Allocation(alloc.ID); {
		case was == nil:
			t.line("%s place on %s%s", label(alloc), alloc.NodeName, placementDetails(alloc, after))
		case alloc.Desired == structs.DesiredEvict && was.Desired != alloc.Desired:
			t.line("%s evict on %s: for %s%s", label(alloc), alloc.NodeName, label(after.Allocation(alloc.PreemptedBy())), overrideMark(alloc))
		case alloc.Client == structs.ClientUnknown && was.Client != alloc.Client:
			t.line("%s unknown on %s: %s", label(alloc), alloc.NodeName, alloc.ClientDescription)
		case was.DesiredDescription != alloc.DesiredDescription:
			t.line("%s %s on %s: %s%s", label(alloc), alloc.Desired, alloc.NodeName, alloc.DesiredDescription, overrideMark(alloc))
		case was.Job.Version != alloc.Job.Version:
			t.line("%s update on %s: %s", label(alloc), alloc.NodeName, structs.StatusAllocInPlace)
		case was.Handover != alloc.Handover && alloc.Handover == structs.HandoverNone:
			t.line("%s stay on %s: its surge is given up", label(alloc), alloc.NodeName)
		case was.Noted().MoveTo != "" && alloc.Noted().MoveTo == "":
			t.line("%s stay on %s: its move is dropped", label(alloc), alloc.NodeName)
		}
	}
}

func byName(a, b *structs.Allocation) int {
	return cmp.Or(a.Job.Key().Compare(b.Job.Key()), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Index, b.Index))
}

// label is an allocation's name, less the group's if that is the default.
func label(alloc *structs.Allocation) string {
	return slotLabel(alloc.Job.ID, alloc.Group, alloc.Index)
}

func slotLabel(job, group string, index int) string {
	return fmt.Sprintf("%s[%d]", groupLabel(job, group), index)
}

func groupLabel(job, group string) string {
	if group == defaultGroup {
		return jobLabel(job)
	}
	return jobLabel(job) + "." + group
}

var dispatchSuffix = regexp.MustCompile(`/dispatch(-[^/]+)?-\d+-[0-9a-f]{8}`)

// jobLabel leaves out the time and the random part of a dispatched job's ID.
func jobLabel(id string) string {
	if !strings.Contains(id, "/dispatch") {
		return id
	}
	return dispatchSuffix.ReplaceAllString(id, "/dispatch$1")
}

func placementDetails(alloc *structs.Allocation, after *state.Snapshot) string {
	var details []string
	if alloc.Canary {
		details = append(details, "canary")
	}
	if current := after.Job(alloc.Job.Key()); current != nil && alloc.Job.Version != current.Version {
		details = append(details, fmt.Sprintf("v%d", alloc.Job.Version))
	}
	if len(alloc.Retries) > 0 {
		details = append(details, fmt.Sprintf("attempt %d", len(alloc.Retries)))
	}
	if previous := after.Allocation(alloc.Previous); previous != nil && previous.Live() && previous.Handover != structs.HandoverNone {
		details = append(details, "surge")
	}
	if alloc.Fallback != nil && alloc.Fallback.Reserved {
		details = append(details, "may fall back")
	}
	if alloc.Claims != nil {
		for _, cores := range alloc.Claims.Cores {
			details = append(details, fmt.Sprint("cores ", cores.IDs))
		}
		for _, devices := range alloc.Claims.Devices {
			details = append(details, fmt.Sprint(devices.Model.Name, " ", devices.IDs))
		}
	}
	if details == nil {
		return ""
	}
	return " (" + strings.Join(details, ", ") + ")"
}

// evaluation mentions only those that wait or fail, and what could not be placed.
func (t tracer) evaluation(was, eval *structs.Evaluation) {
	job := jobLabel(eval.Job.ID)
	gated := eval.Status == structs.EvalBlocked && eval.Cause.Gated() // Its description says it all.
	if eval.BlockedEval == "" && !gated && (was == nil || !was.Open() || eval.Status != structs.EvalCanceled) {
		for _, line := range failureLines(job, eval.Failures) {
			t.line("%s", line)
		}
	}
	switch {
	case eval.Status == structs.EvalFailed:
		t.line("%s eval failed: %s", job, eval.Description)
	case eval.Status == structs.EvalBlocked && (was == nil || was.Description != eval.Description):
		t.line("%s eval blocked: %s", job, eval.Description)
	case was == nil && !eval.WaitUntil.IsZero():
		t.line("%s eval in %s: %s", job, eval.WaitUntil.Sub(t.cluster.now), eval.Description)
	}
}

func failureLines(job string, failures map[string]*structs.PlacementFailure) (lines []string) {
	for _, group := range slices.Sorted(maps.Keys(failures)) {
		f := failures[group]
		causes := slices.Concat(causeList("filtered", f.Filtered), causeList("exhausted", f.Exhausted))
		if f.Held != "" {
			causes = append(causes, f.Held)
		}
		if causes == nil {
			causes = []string{"no nodes"}
		}
		lines = append(lines, fmt.Sprintf("%s %d unplaced: %s", groupLabel(job, group), f.Unplaced, strings.Join(causes, ", ")))
	}
	return lines
}

func causeList(verb string, counts map[string]int) (causes []string) {
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		causes = append(causes, fmt.Sprintf("%d %s by %s", counts[cause], verb, strings.TrimSpace(cause)))
	}
	return causes
}
