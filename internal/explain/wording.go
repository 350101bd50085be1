package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// wording gives records their text, and takes out of them what is veiled.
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

// veiled takes out the reasons that others have worded, which may name anything.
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

// phrases have a verb for the obstacle's Name, if it has one.
var phrases = map[structs.ObstacleKind]string{
	structs.ObstacleNotReady:     "is not ready",
	structs.ObstacleIneligible:   "is ineligible",
	structs.ObstacleDraining:     "is draining",
	structs.ObstacleMaintenance:  "is in a maintenance window",
	structs.ObstaclePool:         "is in another node pool",
	structs.ObstacleDatacenter:   "is in another datacenter",
	structs.ObstacleDriver:       "has no healthy %q driver",
	structs.ObstacleNetwork:      "has no host network %q",
	structs.ObstacleVolume:       "has no usable volume %q",
	structs.ObstacleNoDevices:    "lacks the devices",
	structs.ObstacleNoCustom:     "has no %q",
	structs.ObstacleDevices:      "has too few of the devices free",
	structs.ObstaclePort:         "has the static port %q taken",
	structs.ObstacleDynamicPorts: "has too few dynamic ports free",
	structs.ObstacleMaxAllocs:    "has as many allocations as it allows",
	structs.ObstacleFallback:     "has an earlier allocation that is yet to exit",
	structs.ObstacleReserved:     "has its room reserved",
}

// reasonedPhrases are followed by the obstacle's Name, unless that is veiled.
var reasonedPhrases = map[structs.ObstacleKind]string{
	structs.ObstaclePinned:      "does not have its sticky volume",
	structs.ObstaclePlugin:      "is refused by a plug-in",
	structs.ObstacleProcurer:    "cannot procure a resource",
	structs.ObstacleVolumeInUse: "has a volume in use",
}

var units = map[structs.ObstacleKind]string{
	structs.ObstacleCPU: "MHz short of cpu", structs.ObstacleMemory: "MB short of memory", structs.ObstacleDisk: "MB short of disk",
}

func phrase(o structs.Obstacle) string {
	switch format := phrases[o.Kind]; {
	case strings.Contains(format, "%"):
		return words.Aside(fmt.Sprintf(format, o.Name), o.Has)
	case format != "":
		return words.Aside(format, o.Has)
	case reasonedPhrases[o.Kind] != "":
		return words.Aside(reasonedPhrases[o.Kind], o.Name)
	case units[o.Kind] != "":
		return fmt.Sprintf("is %d %s", o.Short, units[o.Kind])
	case o.Kind == structs.ObstacleCores:
		return "is " + words.Count(o.Short, "core") + " short"
	case o.Kind == structs.ObstacleCustom:
		return fmt.Sprintf("is %d short of %q", o.Short, o.Name)
	case o.Has == "" || o.Constraint.Operator == structs.OpDistinctHosts:
		return "fails the constraint " + rule(o.Constraint)
	}
	return fmt.Sprintf("fails the constraint %s (it has %.80q)", rule(o.Constraint), o.Has)
}

func rule(c structs.Constraint) string {
	if c.Operator == structs.OpDistinctHosts {
		return c.Operator
	}
	return strings.TrimSpace(c.String())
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

// change words a change to a job as it now is.
func (c *Case) change(ch structs.Change) string {
	switch ch.Kind {
	case structs.ChangeCPU, structs.ChangeMemory, structs.ChangeCores, structs.ChangeCustom, structs.ChangeDisk, structs.ChangeCount:
		return lowering(c.Input.Job, ch)
	case structs.ChangeDropConstraint:
		return "drop the constraint " + rule(ch.Constraint)
	case structs.ChangeAddNodes:
		return fmt.Sprintf("add %s like %s", words.Count(ch.Value, "node"), c.State.Node(ch.Name).Name)
	case structs.ChangeEligible:
		node := c.State.Node(ch.Name)
		return pick(node.Draining(), "cancel the drain of "+node.Name, "make "+node.Name+" eligible")
	case structs.ChangeQuota:
		return "raise the quota to " + raised(c.State.Namespace(c.Input.Key.Namespace).Quota, ch.Quota)
	case structs.ChangeMaxConcurrent:
		return fmt.Sprintf("raise the max_concurrent of job %q to %d", ch.Name, ch.Value)
	case structs.ChangeRevert:
		return fmt.Sprintf("revert to version %d", ch.Value)
	case structs.ChangePromote, structs.ChangeResumeDeployment:
		return pick(ch.Kind == structs.ChangePromote, "promote", "resume") + " deployment " + words.ShortID(ch.Name)
	}
	if ch.Name != "" {
		return fmt.Sprintf(changePhrases[ch.Kind], ch.Name)
	}
	return changePhrases[ch.Kind]
}

var changePhrases = map[structs.ChangeKind]string{
	structs.ChangeDynamicPort:    "make the port %q dynamic",
	structs.ChangeAddDatacenter:  "add %q to the job's datacenters",
	structs.ChangeNodePool:       "use the node pool %q",
	structs.ChangeDropDependency: "drop the dependency on job %q",
	structs.ChangeEndWindow:      "end the maintenance window %q",
	structs.ChangeRun:            "run the job again",
	structs.ChangeResumeEvals:    "resume evaluations",
	structs.ChangeRetry:          "retry what has failed, with \"job eval -force-reschedule\"",
	structs.ChangeEvaluate:       "evaluate the job, with \"job eval\"",
}

func lowering(job *structs.Job, c structs.Change) string {
	what, owner := string(c.Kind), fmt.Sprintf("group %q", c.Group)
	if c.Kind == structs.ChangeCustom {
		what = fmt.Sprintf("%q", c.Name)
	}
	if c.Task != "" {
		owner = fmt.Sprintf("task %q", c.Task) + pick(len(job.Groups) > 1, " in "+owner, "")
	}
	unit := map[structs.ChangeKind]string{structs.ChangeCPU: " MHz", structs.ChangeMemory: " MB", structs.ChangeDisk: " MB"}[c.Kind]
	return fmt.Sprintf("lower the %s of %s from %d to %d%s", what, owner, amountIn(job, c), c.Value, unit)
}

func raised(from, to structs.Quota) string {
	var parts []string
	for _, dim := range quotaDimensions {
		if limit := *dim.limit(&to); limit != nil && *limit != **dim.limit(&from) {
			parts = append(parts, fmt.Sprint(*limit, dim.unit))
		}
	}
	return list(parts)
}
