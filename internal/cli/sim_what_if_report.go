package cli

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/sim/whatif"
	"github.com/drover-sched/drover/structs"
)

// whatIfReport is a report whose lists may be cut short. Its totals are whole.
type whatIfReport struct {
	whatif.Report
	Fits    bool
	Omitted struct{ Allocations, Unplaced, Stalled, Pools, Datacenters int }
}

func shorten(full *whatif.Report, rows int) *whatIfReport {
	r := &whatIfReport{Report: *full, Fits: full.Fits()}
	r.Omitted.Allocations, r.Omitted.Unplaced, r.Omitted.Stalled = keep(&r.Allocations, rows), keep(&r.Unplaced, rows), keep(&r.Stalled, rows)
	r.Omitted.Pools, r.Omitted.Datacenters = keep(&r.Pools, rows), keep(&r.Datacenters, rows)
	keep(&r.Changes, 0)
	keep(&r.Notes, 0)
	return r
}

// keep leaves a list some rows, or with 0 all, and never leaves it to be null in JSON.
func keep[T any](list *[]T, rows int) (omitted int) {
	if rows > 0 {
		omitted = max(0, len(*list)-rows)
	}
	*list = append([]T{}, (*list)[:len(*list)-omitted]...)
	return omitted
}

func (a *app) printWhatIf(r *whatIfReport) {
	a.out.Linef("Changes")
	for i, change := range r.Changes {
		a.out.Linef("%d. %s", i+1, change)
	}
	if len(r.Changes) == 0 {
		a.out.Linef("None; this is the cluster as it is")
	} else {
		a.printFates(r)
	}
	a.printShortfalls(r)
	a.printPoints("Stalled", r.Stalled, r.Omitted.Stalled)
	a.printUtilisation(r)
	a.printParts("Pool", r.Pools, r.Omitted.Pools)
	a.printParts("Datacenter", r.Datacenters, r.Omitted.Datacenters)
	a.printPoints("Notes", r.Notes, 0)
	a.out.Heading("%s", r.verdict())
}

func (a *app) printOmitted(rows int) {
	if rows > 0 {
		a.out.Linef("... and %d more; -limit 0 shows all", rows)
	}
}

func (a *app) printPoints(heading string, points []string, omitted int) {
	if len(points) > 0 {
		a.out.Heading("%s", heading)
	}
	for _, point := range points {
		a.out.Linef("* %s", point)
	}
	a.printOmitted(omitted)
}

func groupName(job structs.JobKey, group string) string {
	if job.Namespace != structs.DefaultNamespace {
		return fmt.Sprintf("%s/%s.%s", job.Namespace, job.ID, group)
	}
	return job.ID + "." + group
}

func (a *app) printFates(r *whatIfReport) {
	a.out.Heading("Allocations")
	rows := output.NewTable("Allocation", "Outcome", "From", "To", "Reason")
	for _, f := range r.Allocations {
		rows.Add(fmt.Sprintf("%s[%d]", groupName(f.Job, f.Group), f.Index), f.Outcome, f.From, f.To, f.Reason)
	}
	a.out.List(rows, "None is affected")
	a.printOmitted(r.Omitted.Allocations)
}

func (a *app) printShortfalls(r *whatIfReport) {
	if len(r.Unplaced) == 0 {
		return
	}
	a.out.Heading("Unplaced")
	rows := output.NewTable("Group", "Before", "After", "Reason")
	for _, s := range r.Unplaced {
		rows.Add(groupName(s.Job, s.Group), s.Before, s.After, strings.Join(s.Reasons, "; "))
	}
	a.out.Table(rows)
	a.printOmitted(r.Omitted.Unplaced)
}

func (a *app) printUtilisation(r *whatIfReport) {
	before, after := r.Cluster.Before, r.Cluster.After
	a.out.Heading("Utilisation")
	rows := output.NewTable("Resource", "Before", "After")
	add := func(name string, before, after whatif.Amount) {
		if before.Total+after.Total > 0 {
			rows.Add(name, amountText(before), amountText(after))
		}
	}
	rows.Add("Allocations", before.Allocations, after.Allocations)
	add("Nodes in use", before.Nodes, after.Nodes)
	add("CPU (MHz)", before.CPU, after.CPU)
	add("Memory (MB)", before.MemoryMB, after.MemoryMB)
	add("Disk (MB)", before.DiskMB, after.DiskMB)
	add("Devices", before.Devices, after.Devices)
	custom := map[string]whatif.Amount{}
	maps.Copy(custom, before.Custom)
	maps.Copy(custom, after.Custom)
	for _, name := range sortedKeys(custom) {
		add(name, before.Custom[name], after.Custom[name])
	}
	a.out.Table(rows)
}

// printParts prints nothing of a single part, which is the whole cluster.
func (a *app) printParts(kind string, parts []whatif.Utilisation, omitted int) {
	if len(parts)+omitted < 2 {
		return
	}
	rows := output.NewTable(kind, "Nodes in Use", "CPU", "Memory")
	for _, p := range parts {
		rows.Add(p.Name, fmt.Sprintf("%d/%d -> %d/%d", p.Before.Nodes.Used, p.Before.Nodes.Total, p.After.Nodes.Used, p.After.Nodes.Total),
			usedPart(p.Before.CPU)+" -> "+usedPart(p.After.CPU), usedPart(p.Before.MemoryMB)+" -> "+usedPart(p.After.MemoryMB))
	}
	a.out.Linef("")
	a.out.Table(rows)
	a.printOmitted(omitted)
}

func amountText(a whatif.Amount) string {
	if a.Total == 0 {
		return "none"
	}
	return fmt.Sprintf("%d of %d (%s)", a.Used, a.Total, usedPart(a))
}

func usedPart(a whatif.Amount) string {
	if a.Total == 0 {
		return "none"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(a.Used)/float64(a.Total))
}

func (r *whatIfReport) verdict() string {
	t := r.Totals
	var counts []string
	for _, c := range []struct {
		count   int
		outcome whatif.Outcome
	}{
		{t.Evicted, whatif.Evicted}, {t.Stopped, whatif.Stopped}, {t.Moved, whatif.Moved},
		{t.Replaced, whatif.Replaced}, {t.Updated, whatif.Updated}, {t.Started, whatif.Started},
	} {
		if c.count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", c.count, c.outcome))
		}
	}
	text := "Nothing moves"
	if counts != nil {
		text = strings.Join(counts, ", ")
	}
	if r.Elapsed > 0 {
		text += fmt.Sprintf(", in %v of virtual time", r.Elapsed.Round(time.Second))
	}
	switch old := t.UnplacedAfter - t.NewlyUnplaced; {
	case t.NewlyUnplaced > 0 && old > 0:
		return fmt.Sprintf("%s. The changes leave %s unplaced, besides %d from before.", text, words.Count(t.NewlyUnplaced, "allocation"), old)
	case t.NewlyUnplaced > 0:
		return fmt.Sprintf("%s. The changes leave %s unplaced.", text, words.Count(t.NewlyUnplaced, "allocation"))
	case !r.Fits:
		return text + ". The changes leave a rollout or a drain stalled."
	case old > 0:
		return fmt.Sprintf("%s. Nothing more is unplaced than the %d from before.", text, old)
	}
	return text + ". Everything is placed."
}
