package diagnosis

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// String lays the report out for people. Control characters are spelled out, so no log can pass for a line of the report.
func (r *Report) String() string {
	var p page
	if r.Type == "" {
		p.linef(0, "Job %q in namespace %q was purged; as of %s", r.Job.ID, r.Job.Namespace, stamp(r.Time))
	} else {
		p.linef(0, "Job %q in namespace %q: %s, version %d; as of %s", r.Job.ID, r.Job.Namespace, r.Type, r.Version, stamp(r.Time))
	}
	if r.Verdict.Summary != "" {
		p.linef(0, "It %s", r.Verdict.Summary)
	}
	if r.Verdict.RolledBack != "" {
		p.linef(0, "It was rolled back after %s", r.Verdict.RolledBack)
	}
	section(&p, "In the way", r.Verdict.Obstacles, func(o Obstacle) { p.linef(1, "* %s", o.Message) })
	section(&p, "Deployments", r.Deployments, func(d Deployment) {
		p.linef(1, "%s  version %d  %s", words.ShortID(d.ID), d.Version, words.Aside(string(d.Status), d.Description))
	})
	section(&p, "Evaluations", r.Evaluations, p.evaluation)
	section(&p, "Nodes", r.Nodes, p.node)
	section(&p, "Volumes", r.Volumes, func(v Volume) {
		p.linef(1, "%s  %s on node %s: %s", words.ShortID(v.ID), v.Name, words.ShortID(v.NodeID), words.Aside(string(v.State), v.Cause))
	})
	section(&p, "Allocations", r.Allocations, p.allocation)
	section(&p, "Events", r.Events, func(e Event) { p.linef(1, "%d  %s  %s", e.Index, e.Type, e.Summary) })
	section(&p, "Left out", r.Gaps, func(gap string) { p.linef(1, "* %s", gap) })
	return p.String()
}

type page struct{ strings.Builder }

func (p *page) linef(depth int, format string, args ...any) {
	p.WriteString(strings.Repeat("  ", depth) + words.OneLine(fmt.Sprintf(format, args...)) + "\n")
}

func section[T any](p *page, title string, entries []T, write func(T)) {
	if len(entries) > 0 {
		p.WriteString("\n" + title + "\n")
	}
	for _, entry := range entries {
		write(entry)
	}
}

func (p *page) evaluation(e Evaluation) {
	p.linef(1, "%s  %s  %s  %s", words.ShortID(e.ID), stamp(e.Time), e.Trigger, words.Aside(string(e.Status), e.Description))
	for _, failure := range e.Failures {
		p.linef(2, "%s", failure)
	}
}

func (p *page) node(n Node) {
	text := fmt.Sprintf("%s  %s: %s since %s", words.ShortID(n.ID), n.Name, n.Status, stamp(n.Since))
	if n.Ineligible {
		text += ", ineligible"
	}
	p.linef(1, "%s", text)
}

func (p *page) allocation(a Allocation) {
	p.linef(1, "%s", a.String())
	for _, e := range a.Endpoints {
		address := strings.TrimSuffix(net.JoinHostPort(e.Address, strconv.Itoa(e.Port)), ":0")
		p.linef(2, "service %q at %s: %s", e.Name, address, e.Status())
	}
	for _, task := range a.Tasks {
		phase := string(cmp.Or(task.Phase, structs.TaskPending))
		if task.Failed {
			phase = "failed"
		}
		p.linef(2, "task %q: %s, %s", task.Name, phase, words.Count(task.Restarts, "restart"))
		for _, event := range task.Events {
			p.linef(3, "%s  %s", stamp(event.Time), words.Detail(event.Type, event.Message))
		}
		p.log(structs.Stdout, task.Stdout)
		p.log(structs.Stderr, task.Stderr)
	}
}

func (p *page) log(stream structs.LogStream, text string) {
	for line := range strings.Lines(text) {
		p.linef(3, "%s | %s", stream, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// String sums the allocation up on one line.
func (a Allocation) String() string {
	status := strings.TrimSuffix(fmt.Sprintf("%s, %s", a.Status, a.Health), ", ")
	if a.Desired != structs.DesiredRun {
		status += ", told to " + string(a.Desired)
	}
	return words.Aside(fmt.Sprintf("%s (%s) on node %s, version %d: %s", a.Name, words.ShortID(a.ID), a.Node, a.Version, status), a.Description)
}
