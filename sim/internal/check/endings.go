package check

import (
	"time"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is invariant 14.

func (c *Checker) checkStopped(g group) {
	for _, a := range g.allocs {
		switch {
		case !a.Live():
		case !g.wanted() || !g.matters(a):
			c.failf(14, "%s is live, and its job has no place for it", describe(a))
		case a.Wish == structs.WishDrain || a.Wish == structs.WishMigrate:
			c.failf(14, "%s is live, and was asked to stop", describe(a))
		}
	}
}

// remaining returns what a node's drain waits for.
func remaining(s *state.Snapshot, node *structs.Node) []*alloc {
	return where(s.NodeAllocations(node.ID), func(a *alloc) bool {
		return !a.Finished() && (a.Job.Type != structs.JobTypeSystem || !node.Drain.IgnoreSystem)
	})
}

func pastDeadline(drain *structs.Drain, now time.Time) bool {
	return !drain.ForceTime.IsZero() && !now.Before(drain.ForceTime)
}

func (c *Checker) checkDrainEnd(commit Commit, was, node *structs.Node) {
	if node.Drain == nil || node.Drain == was.Drain || node.Drain.Status != structs.DrainComplete {
		return
	}
	c.Tally["drain: complete"]++
	for _, a := range remaining(commit.After, node) {
		if !pastDeadline(node.Drain, commit.Now) {
			c.failf(14, "the drain of %s ended before %s had exited", node.Name, describe(a))
		} else if a.Live() && a.Wish != structs.WishDrain {
			c.failf(14, "the drain of %s reached its deadline, and left %s running", node.Name, describe(a))
		}
	}
}

func (c *Checker) checkDrainGoesOn(s *state.Snapshot, node *structs.Node, now time.Time) {
	if node.Draining() && (remaining(s, node) == nil || pastDeadline(node.Drain, now)) {
		c.failf(14, "the drain of %s has nothing to wait for, and has not ended", node.Name)
	}
}

func (c *Checker) checkFreshStart(commit Commit, key structs.JobKey) {
	job := commit.After.Job(key)
	if job == nil || commit.Before.Job(key) != nil {
		return
	}
	if job.Version > 0 && job.Origin == nil || len(commit.After.JobDeployments(key))+len(commit.After.Queued(key)) > 0 {
		c.failf(14, "the new job %s has a version, a deployment or a queue from before", key.ID)
	}
}

func (c *Checker) checkLineage(s *step) {
	for _, a := range s.placed {
		if previous := s.basis.find(a.Previous); !s.owns(a) || previous != nil && !s.owns(previous) {
			c.failf(14, "%s takes after a job that was stopped or purged", describe(a))
		}
	}
	for _, a := range s.updated {
		if !s.owns(s.Before.Allocation(a.ID)) {
			c.failf(14, "%s was taken over from a job that was stopped or purged", describe(a))
		}
	}
}
