package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is invariant 16. A trial plays its script on a second cluster, the
// twin, which also does what the lines that begin with "twin" say.

var disturbances = map[string]func(*Cluster){
	"gc": (*Cluster).CollectGarbage, "restart": (*Cluster).ChangeLeader, "restore": (*Cluster).RestoreSnapshot,
}

// twin passes over a moment at which a new leader is meant to differ. It drops
// the plan under way, gives a silent node a whole heartbeat period afresh, and
// evaluates each job that may be owed something, which cuts short a lingering wait.
func (p *Player) twin(w *words) func() error {
	name := w.next("gc, restart or restore")
	disturb, known := disturbances[name]
	if !known {
		w.fail("a twin cannot %q", name)
	}
	return func() error {
		if c := p.cluster; p.isTwin && (name == "gc" && !c.holdsReview() || c.calm()) {
			disturb(c)
		}
		return nil
	}
}

// holdsReview reports whether any write would leave a review of the offers to use up a step.
func (c *Cluster) holdsReview() bool {
	for range c.State().Windows() {
		return c.held
	}
	return false
}

// awaitsHeartbeat reports whether some node is silent, and has yet to be missed.
func (c *Cluster) awaitsHeartbeat() bool {
	return slices.ContainsFunc(c.nodes, func(n *node) bool {
		known := c.State().Node(n.auth.ID)
		return n.silent && known != nil && (known.Status == structs.NodeReady || known.Status == structs.NodeInitializing)
	})
}

// outcome is what has been decided of each job and node, free of random IDs.
type outcome map[string]standing

type standing struct {
	text string
	over bool // so that garbage collection may forget it
}

func outcomeOf(s *state.Snapshot) outcome {
	o := outcome{}
	for node := range s.Nodes("") {
		o[node.ID] = standing{string(node.Status) + when(node.Draining(), " draining") + when(!node.Eligible(), " ineligible"), node.Status == structs.NodeDown}
	}
	for job := range s.Jobs(structs.JobKey{}) {
		key := job.Key()
		text := fmt.Appendf(nil, "v%d %s", job.Version, s.JobStatus(key))
		if d := s.LatestDeployment(key); d != nil {
			text = fmt.Appendf(text, ", deployment v%d %s", d.JobVersion, d.Status)
		}
		for _, a := range s.JobAllocations(key) {
			if !a.Finished() {
				text = fmt.Appendf(text, ", %s[%d] v%d %s/%s on %s%s", a.Group, a.Index, a.Job.Version, a.Desired, a.Client, a.NodeID, allocMarks(a))
			}
		}
		o[jobLabel(job.ID)] = standing{string(text), s.JobStatus(key) == structs.JobDead}
	}
	for window := range s.Windows() {
		text := fmt.Append(nil, window.Machines)
		for _, offer := range window.Offers {
			text = fmt.Append(text, ", ", offerLine(offer))
		}
		o["window "+window.Name] = standing{text: string(text)}
	}
	return o
}

// compare returns the first difference from the twin's outcome, and the names
// of what only one of the two has forgotten.
func (o outcome) compare(twin outcome) (difference string, forgotten []string) {
	both := maps.Clone(o)
	maps.Copy(both, twin)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		own, other := o[name], twin[name]
		switch {
		case own == other:
		case (own.text == "" || other.text == "") && both[name].over:
			forgotten = append(forgotten, name)
		default:
			return fmt.Sprintf("%s is {%s}, and in the twin {%s}", name, own.text, other.text), nil
		}
	}
	return "", forgotten
}

// revives reports whether a line acts on something forgotten, or on its parent.
// One cluster then starts it anew, and the two rightly part.
func revives(line string, forgotten []string) bool {
	fields := strings.Fields(line)
	return slices.ContainsFunc(forgotten, func(name string) bool {
		parent, _, _ := strings.Cut(name, "/")
		return slices.Contains(fields, name) || slices.Contains(fields, parent) && fields[0] != "job" && fields[0] != "stop"
	})
}

// dependsOnAny reports whether a job that was submitted since an index depends on one that is forgotten.
func dependsOnAny(s *state.Snapshot, since uint64, forgotten []string) bool {
	for job := range s.Jobs(structs.JobKey{}) {
		if job.ModifyIndex > since && slices.ContainsFunc(job.DependsOn, func(d structs.Dependency) bool { return slices.Contains(forgotten, d.Job) }) {
			return true
		}
	}
	return false
}
