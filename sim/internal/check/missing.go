package check

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

// exitGrace is how long work that should keep running may stay ended, when no policy covers its end.
const exitGrace = 30 * time.Second

// checkMissing is invariant 10.
func (c *Checker) checkMissing(g group, reserved *structs.Reservation, now time.Time) {
	queued := g.state.Queued(g.key)[g.name]
	if !g.wanted() {
		if queued > 0 {
			c.failf(10, "%s has %d queued, and wants none", g, queued)
		}
		return
	}
	if queued > 0 && blockedEval(g.state, g.key) == nil {
		c.failf(10, "%s has %d queued, and no blocked evaluation", g, queued)
	}
	missing := 0
	for node := range g.state.Nodes("") {
		if g.waitsFor(node, reserved) {
			c.failf(10, "%s is queued, and %s has room for it", g, node.Name)
		}
		if g.job.Type.PerNode() && g.owesNode(node, now) {
			missing++
		}
	}
	if !g.job.Type.PerNode() {
		missing = g.vacancies(now) + c.overdueRetries(g, now)
	}
	switch evicted := func(a *alloc) bool { return a.Desired == structs.DesiredEvict && a.Next == "" && g.matters(a) }; {
	case missing <= queued:
	case g.job.Type.RunsOnce() && some(g.allocs, evicted):
		c.failf(7, "%s was evicted, and is neither run again nor queued", g)
	default:
		c.failf(10, "%s is missing %d for no stated cause", g, missing-queued)
	}
}

// fills reports whether an allocation accounts for its slot, by running or by how it ended.
func (g group) fills(a *alloc) bool {
	abandoned := a.Desired == structs.DesiredStop && a.Slot == structs.SlotAbandoned && a.Next == ""
	failed := failedInPlace(a) && g.job.Type != structs.JobTypeSystem
	return g.matters(a) && !outlivedNode(g, a) && (holds(a) || succeeded(a) || abandoned || failed)
}

// left reports whether an allocation is owed a successor, by no reschedule policy.
func (g group) left(a *alloc) bool {
	vacated := a.Desired != structs.DesiredRun && a.Slot == structs.SlotVacated
	return g.matters(a) && !outlivedNode(g, a) && a.Next == "" && (vacated || exitedUnasked(a))
}

func exitedUnasked(a *alloc) bool {
	return a.Desired == structs.DesiredRun && a.Next == "" &&
		(a.Job.Type == structs.JobTypeSystem && a.Finished() || a.Job.Type == structs.JobTypeService && a.Client == structs.ClientComplete)
}

func justExited(a *alloc, now time.Time) bool {
	return exitedUnasked(a) && now.Before(a.FinishTime.Add(exitGrace))
}

// excused reports whether the successor of an allocation that has left is not due yet.
func (g group) excused(a *alloc, now time.Time) bool {
	stopsBy := a.FinishTime.Add(a.DisconnectPolicy().StopOnClientAfter)
	return justExited(a, now) || a.Client == structs.ClientLost && now.Before(stopsBy) && g.evaluatedBy(stopsBy, now)
}

// evaluatedBy reports whether an evaluation waits for a time that is still to come, and no later than given.
func (g group) evaluatedBy(by, now time.Time) bool {
	return some(g.state.OpenEvaluations(g.key), func(e *structs.Evaluation) bool { return e.WaitUntil.After(now) && !e.WaitUntil.After(by) })
}

// vacancies counts the empty slots that should be filled by now. A version that
// is paused or unpromoted opens no new ones, beyond those of its canaries.
func (g group) vacancies(now time.Time) int {
	least, _ := g.counts()
	paused := g.is(structs.DeploymentPaused)
	return g.vacanciesAmong(false, least, !paused && !g.unpromoted(), now) + g.vacanciesAmong(true, g.canaries(), !paused, now)
}

func (g group) vacanciesAmong(canary bool, size int, opensNew bool, now time.Time) int {
	filled, left, excused := map[int]bool{}, map[int]bool{}, 0
	for _, a := range g.allocs {
		if a.Canary == canary && g.fills(a) {
			filled[a.Index] = true
		}
	}
	for _, a := range g.allocs {
		if a.Canary == canary && g.left(a) && !filled[a.Index] {
			if left[a.Index] = true; g.excused(a, now) {
				excused++
			}
		}
	}
	if !opensNew {
		size = min(size, len(filled)+len(left))
	}
	return max(0, size-len(filled)-excused)
}

func (c *Checker) overdueRetries(g group, now time.Time) int {
	return count(g.allocs, func(a *alloc) bool {
		by, owed := c.owedRetry(g, a)
		return owed && !g.evaluatedBy(by, now)
	})
}

// wantsNode reports whether a per-node group should be placed on a node, if that suits it.
func (g group) wantsNode(node *structs.Node) bool {
	hasOld := some(g.allocs, func(a *alloc) bool { return g.owns(a) && !g.current(a) && a.Live() })
	return !some(g.on(node), g.fills) && (hasOld || !g.unpromoted())
}

func (g group) on(node *structs.Node) []*alloc {
	return where(g.allocs, func(a *alloc) bool { return a.NodeID == node.ID })
}

// owesNode reports whether a per-node group is missing from a node. What has
// just exited counts as still there.
func (g group) owesNode(node *structs.Node, now time.Time) bool {
	recent := func(a *alloc) bool { return justExited(a, now) }
	if !node.Schedulable() || !g.wantsNode(node) || some(g.on(node), recent) || g.ignoresNewNodes() && !some(g.on(node), g.left) {
		return false
	}
	siblings := g.siblings()
	for _, a := range where(siblings, recent) {
		siblings = append(siblings, ghostOf(a))
	}
	return !some(g.versions(), func(job *structs.Job) bool {
		spec := job.Group(g.name)
		return !modelled(spec) || unsuited(job, spec, node) != "" || crowded(g.state, job, spec, node, siblings) != ""
	})
}

func (g group) ignoresNewNodes() bool {
	return g.job != nil && g.job.Type == structs.JobTypeSysbatch && g.state.JobStatus(g.key) == structs.JobDead
}
