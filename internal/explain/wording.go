package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// wording gives records their text, and takes out the names that the veil hides from the caller.
type wording struct{ veil structs.Veil }

func (w wording) nodeName(name string) string { return pick(w.veil.Nodes, "a node", name) }

func (w wording) window(name string) string {
	return pick(w.veil.Nodes || name == "", "a maintenance window", fmt.Sprintf("maintenance window %q", name))
}

func (w wording) shows(job, own structs.JobKey) bool {
	return job == own || !slices.Contains(w.veil.Namespaces, job.Namespace)
}

func (w wording) jobName(job, own structs.JobKey) string {
	switch {
	case !w.shows(job, own):
		return "a job that you may not read"
	case job.Namespace != own.Namespace:
		return fmt.Sprintf("job %q of namespace %q", job.ID, job.Namespace)
	}
	return fmt.Sprintf("job %q", job.ID)
}

// veiled drops an obstacle's free text, such as a plug-in's reason, if it could name something hidden.
func (w wording) veiled(o structs.Obstacle) structs.Obstacle {
	switch o.Kind {
	case structs.ObstacleVolumeInUse:
		o.Name = pick(w.veil.Nodes || w.veil.Namespaces != nil, "", o.Name)
	case structs.ObstaclePinned, structs.ObstaclePlugin, structs.ObstacleProcurer:
		o.Name = pick(w.veil.Nodes, "", o.Name)
	}
	o.Has = pick(w.veil.Nodes, "", o.Has)
	return o
}

func (w wording) verdict(v structs.NodeVerdict) structs.NodeVerdict {
	v.Obstacles = slices.Clone(v.Obstacles)
	phrases := make([]string, len(v.Obstacles))
	for i, o := range v.Obstacles {
		o = w.veiled(o)
		o.Text = phrase(o)
		v.Obstacles[i], phrases[i] = o, o.Text
	}
	if len(phrases) == 0 {
		phrases = []string{"has room for it"}
	}
	v.Text = w.nodeName(v.NodeName) + " " + list(phrases) + "."
	if w.veil.Nodes {
		v.NodeID, v.NodeName = "", ""
	}
	return v
}

func (w wording) verdictOnAsked(v structs.NodeVerdict, allocs []*structs.Allocation) structs.NodeVerdict {
	there := 0
	for _, a := range allocs {
		if a.Live() && a.NodeID == v.NodeID && a.Group == v.Group {
			there++
		}
	}
	v = w.verdict(v)
	if there > 0 {
		v.Text = fmt.Sprintf("Group %q has %d there. For another, %s", v.Group, there, v.Text)
	} else {
		v.Text = fmt.Sprintf("For group %q, %s", v.Group, v.Text)
	}
	return v
}

func (w wording) tally(t structs.RuleTally) structs.RuleTally {
	t.Obstacle = w.veiled(t.Obstacle)
	t.Obstacle.Text = phrase(t.Obstacle)
	t.Text = pick(t.Nodes == 1, "1 node ", fmt.Sprintf("Each of %d nodes ", t.Nodes)) + t.Obstacle.Text
	if t.Obstacle.Short > 0 && t.Nodes > 1 {
		t.Text += ", or more"
	}
	if w.veil.Nodes {
		t.Names = nil
	} else {
		t.Text += " (" + strings.Join(t.Names, ", ") + pick(t.Nodes > len(t.Names), ", ...)", ")")
	}
	t.Text += "."
	return t
}

func pick(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func agree(n int, noun, singular, plural string) string {
	return words.Count(n, noun) + " " + pick(n == 1, singular, plural)
}

func list(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

func clauses(items []string) string { return strings.Join(items, "; ") }

func containsFold(text, lower string) bool { return strings.Contains(strings.ToLower(text), lower) }
