package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

func (p *Player) show(w *words) func() error {
	var list func()
	switch what := w.next("what to show"); what {
	case "allocs":
		choose := w.selector()
		by, _ := w.option("by")
		list = func() { p.showAllocs(choose, by) }
	case "jobs":
		list = p.showJobs
	case "evals":
		all := w.flag("all")
		list = func() { p.showEvals(all) }
	case "deployments":
		list = p.showDeployments
	case "nodes":
		list = p.showNodes
	case "volumes":
		list = p.showVolumes
	case "maintenance":
		list = p.showMaintenance
	case "queue":
		list = p.showQueue
	case "namespaces":
		list = p.showNamespaces
	default:
		w.fail("cannot show %q", what)
	}
	return func() error {
		if list(); p.out.Len() == 0 {
			p.print("nothing")
		}
		return nil
	}
}

// showAllocs lists allocations, or counts them by an attribute of their nodes.
func (p *Player) showAllocs(choose func([]*structs.Allocation) []*structs.Allocation, by string) {
	var all []*structs.Allocation
	for _, alloc := range p.cluster.State().Allocations("", 0) {
		all = append(all, alloc)
	}
	counts := map[string]int{}
	for _, a := range choose(all) {
		if by == "" {
			p.print("%s v%d %s/%s on %s%s", label(a), a.Job.Version, a.Desired, a.Client, a.NodeName, allocMarks(a))
		} else if node := p.cluster.State().Node(a.NodeID); node != nil {
			value, _ := node.Resolve("${" + by + "}")
			counts[groupLabel(a.Job.ID, a.Group)+" on "+cmp.Or(value, "(none)")]++
		}
	}
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		p.print("%s: %d", key, counts[key])
	}
}

func allocMarks(a *structs.Allocation) string {
	return when(a.Canary, " canary") + when(a.Health == structs.Unhealthy, " unhealthy") + when(a.FellBack(), " restored") +
		when(a.Live() && a.Handover != structs.HandoverNone, " outgoing") + overrideMark(a)
}

func overrideMark(a *structs.Allocation) string {
	return when(a.Override != structs.OverrideNone, " (over budget, by "+a.Override.String()+")")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (p *Player) showJobs() {
	for job := range p.cluster.State().Jobs(structs.JobKey{}) {
		summary := p.cluster.State().JobSummary(job.Key())
		line := fmt.Sprintf("%s v%d %s%s", jobLabel(job.ID), job.Version, summary.Status, when(job.Stop, " stopped")+when(summary.Stable, " stable"))
		parts := []string{line}
		for _, group := range slices.Sorted(maps.Keys(summary.Groups)) {
			parts = append(parts, group+"("+nonZero(summary.Groups[group])+")")
		}
		p.print("%s", strings.Join(parts, " "))
	}
}

// nonZero words a struct of counts as "name=N", leaving out the zeros.
func nonZero(counts any) string {
	fields := strings.Fields(strings.Trim(strings.ToLower(fmt.Sprintf("%+v", counts)), "{}"))
	fields = slices.DeleteFunc(fields, func(field string) bool { return strings.HasSuffix(field, ":0") })
	return strings.ReplaceAll(strings.Join(fields, " "), ":", "=")
}

func (p *Player) showEvals(all bool) {
	for _, eval := range p.cluster.State().Evaluations("", 0) {
		if all || eval.Open() {
			p.print("%s %s %s priority=%d", jobLabel(eval.Job.ID), eval.Status, eval.TriggeredBy, eval.Priority)
		}
	}
}

func (p *Player) showDeployments() {
	for _, d := range p.cluster.State().Deployments("", 0) {
		parts := []string{fmt.Sprintf("%s v%d %s", d.Job.ID, d.JobVersion, d.Status)}
		for _, g := range d.Groups {
			counts := struct{ Desired, Canaries, Placed, Healthy, Unhealthy int }{g.DesiredTotal, g.DesiredCanaries, g.Placed, g.Healthy, g.Unhealthy}
			parts = append(parts, g.Name+"("+nonZero(counts)+when(g.Promoted, " promoted")+")")
		}
		p.print("%s", strings.Join(parts, " "))
	}
}

func (p *Player) showNodes() {
	for node := range p.cluster.State().Nodes("") {
		_, used := p.cluster.State().NodeUsage(node.ID)
		marks := when(!node.Eligible(), " ineligible") + when(node.Draining(), " draining")
		p.print("%s %s%s cpu=%d memory=%d", node.Name, node.Status, marks, used.CPU, used.MemoryMB)
	}
}

func (p *Player) showDryRun(dry *structs.DryRun) {
	for _, group := range slices.Sorted(maps.Keys(dry.Changes)) {
		p.print("%s: %s", groupLabel(dry.Job.ID, group), cmp.Or(nonZero(dry.Changes[group]), "nothing"))
	}
	for _, step := range dry.Steps {
		name := slotLabel(step.Job.ID, step.Group, step.Index)
		p.print("%s would %s on %s%s", name, step.Action, step.NodeName, when(step.Reason != "", ": "+step.Reason))
	}
	for _, line := range failureLines(dry.Job.ID, dry.Failures) {
		p.print("%s", line)
	}
}
