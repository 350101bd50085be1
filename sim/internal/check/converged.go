package check

import (
	"time"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Converged checks a cluster that has been healed and left alone: its nodes
// behave, its deployments are promoted, and its run-once work has succeeded.
// Only a lack of nodes, a budget or a fallback excuses anything that is still under way.
func (c *Checker) Converged(s *state.Snapshot, now time.Time) {
	for key := range s.JobKeys(structs.JobKey{}) {
		queued, groups := s.Queued(key), groupsOf(s, key)
		if len(queued) == 0 && len(s.OpenEvaluations(key)) > 0 {
			c.failf(10, "%s still has an open evaluation, with nothing queued", key.ID)
		}
		if len(queued) == 0 && s.LatestDeployment(key).Active() && !some(groups, group.atFloor) {
			c.failf(12, "the deployment of %s never ends", key.ID)
		}
		for _, g := range groups {
			if queued[g.name] == 0 && (len(queued) == 0 || !s.Job(key).Gang) {
				c.checkConverged(g, now)
			}
		}
	}
}

func (c *Checker) checkConverged(g group, now time.Time) {
	live := where(g.allocs, func(a *alloc) bool { return a.Live() && !outgoing(a) })
	if live == nil {
		return
	}
	_, most := g.counts()
	if !g.job.Type.PerNode() && len(live) > most {
		c.failf(2, "%s ends with %d allocations, and a count of %d", g, len(live), most)
	}
	for _, a := range live {
		node := g.state.Node(a.NodeID)
		if !g.current(a) && !g.frozen() && !g.atFloor() && (!g.job.Type.PerNode() || g.hasRoom(node)) {
			c.failf(12, "%s is never updated", describe(a))
		}
		movable := g.job.Type == structs.JobTypeService && most-len(live) < g.spec.Migrate.MaxParallel && !g.atFloor()
		if node.Draining() && movable {
			c.failf(14, "%s is never moved off its draining node", describe(a))
		}
		if a.Noted().MoveTo != "" && movable && !awaitsClearing(g.state, a) {
			c.failf(24, "%s is never moved, and its move is never dropped", describe(a))
		}
		if offer := consent(g.state, a, now); offer != nil && (movable || offer.Automatic) {
			c.failf(19, "%s is never moved, and its job has accepted", describe(a))
		}
	}
}
