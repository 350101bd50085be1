package check

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is the part of invariant 25 that is about causes.

// Explanation checks, at rest, that all that a job lacks is explained, and that each cause is true.
func (c *Checker) Explanation(s *state.Snapshot, now time.Time, reserved *structs.Reservation, e *structs.Explanation) {
	own := where(e.Shortfalls, func(lack structs.Shortfall) bool { return lack.Depth == 0 })
	for _, g := range where(groupsOf(s, e.Job), group.wanted) {
		if g.fallsShort() && !some(own, func(lack structs.Shortfall) bool { return lack.Group == "" || lack.Group == g.name }) {
			c.failf(25, "%s falls short, and that is not explained: %s", g, e.Summary)
		}
	}
	for _, lack := range e.Shortfalls {
		c.Tally["explained: "+string(lack.Cause)]++
		ofChild := s.Job(lack.Job).IsParent() && lack.Cause != structs.CauseParent // It is what a child would lack.
		if !ofChild && !c.explains(lack, groupOf(s, lack.Job, lack.Group), reserved, now) {
			c.failf(25, "%s is said to be held by %q, which is untrue: %s", lack.Job.ID, lack.Cause, lack.Text)
		}
	}
}

// fallsShort reports whether a group surely has less running, or done, than its job asks for.
func (g group) fallsShort() bool {
	fine := func(a *alloc) bool {
		return g.matters(a) && (a.Live() && a.Client == structs.ClientRunning || succeeded(a))
	}
	least, _ := g.counts()
	return g.queued() > 0 || !g.job.Type.PerNode() && count(g.allocs, fine) < least
}

func (c *Checker) explains(lack structs.Shortfall, g group, reserved *structs.Reservation, now time.Time) bool {
	has := func(is func(*alloc) bool) bool { return some(g.allocs, is) }
	switch lack.Cause {
	case structs.CauseNoNode:
		return !some(slices.Collect(g.state.Nodes("")), func(node *structs.Node) bool {
			return node.Schedulable() && modelled(g.spec) && !some(g.versions(), func(job *structs.Job) bool { return unsuited(job, job.Group(g.name), node) != "" })
		}) || g.updatesOnItsNodes()
	case structs.CauseNoRoom:
		return (g.queued() > 0 || g.job.Type.PerNode()) && g.lacksRoom(reserved) ||
			g.ignoresNewNodes() && len(g.job.Groups) > 1 // Its other groups would take the room.
	case structs.CauseReserved:
		return g.queued() > 0 && g.lacksRoom(reserved) && binds(reserved, g.job)
	case structs.CauseQuota:
		return g.queued() > 0 && !g.withinQuota(g.queued()) || g.ignoresNewNodes() && !g.withinQuota(len(slices.Collect(g.state.Nodes(""))))
	case structs.CauseGang:
		return g.job.Gang && g.queued() > 0 && (g.lacksRoom(reserved) || !g.withinQuota(g.queued()))
	case structs.CauseDependency:
		return c.awaitsDependency(g.state, g.job) &&
			some(c.starts[g.job.CreateIndex].unmet(g.job), func(d structs.Dependency) bool { return d.Job == lack.Other.ID })
	case structs.CauseConcurrency:
		return awaitsTurn(g.state, g.job)
	case structs.CauseBudget:
		return g.floor() > 0 || g.policy().Surge
	case structs.CauseSurge:
		return has(outgoing)
	case structs.CauseRollout:
		return has(func(a *alloc) bool { return a.Live() && !g.current(a) })
	case structs.CauseMigration:
		return has(func(a *alloc) bool {
			return a.Live() && (a.Noted().MoveTo != "" || g.state.Node(a.NodeID).Draining() || started(firstWindow(g.state, a.NodeID), now))
		})
	case structs.CauseDeploymentFailed:
		return g.is(structs.DeploymentFailed)
	case structs.CauseDeploymentPaused:
		return g.is(structs.DeploymentPaused)
	case structs.CauseUnpromoted:
		return g.unpromoted()
	case structs.CauseRescheduleDelay, structs.CauseMayStillRun:
		return g.evaluatedBy(lack.Until, now)
	case structs.CauseNoReschedule:
		return has(func(a *alloc) bool {
			_, owed := c.owedRetry(g, a)
			return !a.Live() && a.Next == "" && !succeeded(a) && !owed
		})
	case structs.CauseDisconnected:
		return has(func(a *alloc) bool { return a.Client == structs.ClientUnknown })
	case structs.CauseStarting:
		return has(func(a *alloc) bool { return a.Live() && a.Client == structs.ClientPending })
	case structs.CauseUnevaluated:
		return g.ignoresNewNodes()
	case structs.CauseStopped:
		return g.job.Stop
	case structs.CauseParent:
		return g.job.IsParent()
	}
	return false // No job waits to preempt, and evaluations are not paused.
}
