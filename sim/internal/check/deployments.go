package check

import (
	"strings"
	"time"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is invariant 12.

// satisfied reports whether all that a group's deployment may run for now is available.
func (g group) satisfied() bool {
	need := g.part().DesiredTotal
	if g.part().Unpromoted() {
		need = g.part().DesiredCanaries
	}
	return count(g.members(), (*alloc).Available) >= need
}

// watchProgress keeps the time from which a group's progress deadline runs: its
// start in a job that is running, its first member, a healthy verdict, a promotion, or the end of a pause or of being satisfied.
func (c *Checker) watchProgress(s *step) {
	if s.part() == nil {
		return
	}
	before := groupOf(s.Before, s.key, s.name)
	_, started := c.progress[s.rolloutKey()]
	if !started || before.part() == nil {
		running := some(s.Before.JobAllocations(s.key), func(a *alloc) bool { return a.Live() && a.Job.CreateIndex == s.job.CreateIndex })
		if before.part() == nil && running || len(s.members()) > 0 || before.part() != nil && (before.satisfied() || before.part().Promoted != s.part().Promoted) {
			c.progress[s.rolloutKey()] = s.Now
		}
		return
	}
	proven := some(s.allocs, func(a *alloc) bool {
		was := before.find(a.ID)
		return a.DeploymentID == s.deployment.ID && a.Health == structs.Healthy && (was == nil || was.Health != structs.Healthy)
	})
	if proven || before.part().Placed == 0 && s.part().Placed > 0 || before.satisfied() || before.is(structs.DeploymentPaused) || before.part().Promoted != s.part().Promoted {
		c.progress[s.rolloutKey()] = s.Now
	}
}

func (c *Checker) overdue(g group, now time.Time) bool {
	if g.part() == nil || g.is(structs.DeploymentPaused) || g.satisfied() {
		return false
	}
	since, started := c.progress[g.rolloutKey()]
	return started && g.part().ProgressDeadline > 0 && !now.Before(since.Add(g.part().ProgressDeadline))
}

// checkDeploymentEnd checks that what a deployment ends by saying is true.
func (c *Checker) checkDeploymentEnd(commit Commit, key structs.JobKey, groups []group) {
	for _, d := range commit.After.JobDeployments(key) {
		if was := commit.Before.Deployment(d.ID); d.Active() || was != nil && !was.Active() {
			continue
		}
		outcome, _, _ := strings.Cut(d.Outcome, " - ")
		c.Tally["deployment: "+outcome]++
		if d.Status == structs.DeploymentFailed {
			c.checkRollback(commit, d)
		}
		isUnhealthy := func(a *alloc) bool {
			return a.DeploymentID == d.ID && (a.Health == structs.Unhealthy || a.Client == structs.ClientFailed)
		}
		switch {
		case d.Status == structs.DeploymentSuccessful:
			for _, g := range where(groups, func(g group) bool { return g.part() != nil }) {
				c.checkSuccess(g, commit)
			}
		case strings.Contains(outcome, "progress deadline"):
			if !some(groupsOf(commit.Before, key), func(g group) bool { return c.overdue(g, commit.Now) }) {
				c.failf(12, "the deployment of %s failed by a deadline that had not passed", key.ID)
			}
		case strings.Contains(outcome, "unhealthy") && !some(commit.After.JobAllocations(key), isUnhealthy):
			c.failf(12, "the deployment of %s failed for its health, and has no unhealthy member", key.ID)
		}
	}
}

// checkRollback checks that auto_revert goes to the latest version that has proved good.
func (c *Checker) checkRollback(commit Commit, d *structs.Deployment) {
	history := commit.Before.JobHistory(d.Job)
	if len(history) == 0 || history[0].Job.Version != d.JobVersion {
		return
	}
	failed, now := history[0].Job, commit.After.Job(d.Job)
	good := where(history, func(v structs.JobVersion) bool {
		return v.Stable && !v.Job.Stop && (v.Job != failed || failed.Rollback)
	})
	possible := len(good) > 0 && !good[0].Job.SameSpec(failed)
	always := !some(d.Groups, func(g structs.DeploymentGroup) bool { return !g.AutoRevert })
	switch reverted := now.Version != failed.Version; {
	case reverted && (!possible || !now.SameSpec(good[0].Job)):
		c.failf(12, "%s v%d was not rolled back to its latest stable version", d.Job.ID, d.JobVersion)
	case !reverted && possible && always:
		c.failf(12, "%s v%d failed, and was not rolled back", d.Job.ID, d.JobVersion)
	}
}

// checkSuccess allows a service to be short only of the slots that an older version's failures keep.
func (c *Checker) checkSuccess(g group, commit Commit) {
	need := g.part().DesiredTotal
	if !g.job.Type.PerNode() {
		need = g.spec.Count - count(g.allocs, func(a *alloc) bool {
			_, owed := c.owedRetry(g, a)
			return failedInPlace(a) && !g.current(a) && !owed
		})
	}
	if available := count(g.members(), (*alloc).Available); available < need || need > 0 && g.part().Unpromoted() {
		c.failf(12, "the deployment of %s succeeded with %d of %d available, or unpromoted", g, available, need)
	}
	if !commit.After.JobStable(g.key) {
		c.failf(12, "the deployment of %s succeeded, and its version is not stable", g)
	}
}

// checkDeploymentGoesOn checks that an active deployment has cause to be.
func (c *Checker) checkDeploymentGoesOn(s *state.Snapshot, key structs.JobKey, groups []group, now time.Time) {
	for _, d := range s.JobDeployments(key) {
		if job := s.Job(key); d.Active() && (job == nil || d.JobIndex != job.ModifyIndex) {
			c.failf(12, "the deployment of %s v%d has outlived its version", key.ID, d.JobVersion)
		}
	}
	rolling := where(groups, func(g group) bool { return g.part() != nil && g.is(structs.DeploymentRunning) })
	waiting := where(rolling, group.unpromoted)
	switch unsatisfied := func(g group) bool { return !g.satisfied() }; {
	case some(rolling, func(g group) bool { return c.overdue(g, now) }):
		c.failf(12, "the deployment of %s has outlived its progress deadline", key.ID)
	case rolling != nil && waiting == nil && !some(rolling, unsatisfied):
		c.failf(12, "the deployment of %s has all that it wants, and has not ended", key.ID)
	case waiting != nil && !some(waiting, func(g group) bool { return unsatisfied(g) || !g.part().AutoPromote }):
		c.failf(12, "the deployment of %s has not promoted its healthy canaries", key.ID)
	}
}
