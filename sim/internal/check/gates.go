package check

import (
	"cmp"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is invariant 22.

func gateOf(s *state.Snapshot, key structs.JobKey) *structs.Gate {
	return cmp.Or(s.Gate(key), &structs.Gate{})
}

func gated(s *state.Snapshot, key structs.JobKey) bool {
	return gateOf(s, key).Shut || gateOf(s, key).Queued
}

// start follows one job's dependencies.
type start struct {
	waits bool // it was submitted while it ran nothing, and they have not all been met since
	met   map[structs.Dependency]bool
}

func (st *start) unmet(job *structs.Job) []structs.Dependency {
	return where(job.DependsOn, func(d structs.Dependency) bool { return !st.met[structs.Dependency{Job: d.Job, Until: d.Until}] })
}

func (c *Checker) watchStart(commit Commit, job *structs.Job) {
	st := c.starts[job.CreateIndex]
	if st == nil {
		st = &start{met: map[structs.Dependency]bool{}}
		c.starts[job.CreateIndex] = st
	}
	if job.Stop || job.IsParent() {
		return
	}
	if job.ModifyIndex > commit.Before.Index() && !runsAnything(commit.After, job) {
		st.waits = true
	}
	if !st.waits {
		return
	}
	for _, d := range st.unmet(job) {
		inTime := d.Timeout == 0 || commit.Now.Before(gateOf(commit.After, job.Key()).Since.Add(d.Timeout))
		if inTime && reached(commit.After, structs.JobKey{Namespace: job.Namespace, ID: d.Job}, d.Until) {
			c.Tally["dependency "+string(d.Until)]++
			st.met[structs.Dependency{Job: d.Job, Until: d.Until}] = true
		}
	}
	st.waits = st.unmet(job) != nil
}

func runsAnything(s *state.Snapshot, job *structs.Job) bool {
	return some(s.JobAllocations(job.Key()), func(a *alloc) bool {
		return a.Live() && a.Job.CreateIndex == job.CreateIndex && a.Job.Version >= job.StartVersion
	})
}

// reached reports whether a job is at a milestone now.
func reached(s *state.Snapshot, key structs.JobKey, until structs.Milestone) bool {
	groups := where(groupsOf(s, key), group.wanted)
	return groups != nil && !some(groups, func(g group) bool { return !g.reached(until) })
}

func (g group) reached(until structs.Milestone) bool {
	own, perNode := where(g.allocs, g.owns), g.job.Type.PerNode()
	var done, due func(*alloc) bool
	switch until {
	case structs.UntilStarted:
		return some(own, func(a *alloc) bool { return a.Live() && !a.StartTime.IsZero() || succeeded(a) })
	case structs.UntilHealthy:
		done = func(a *alloc) bool { return a.Available() && a.Next == "" && (perNode || !a.Canary) }
		due = (*alloc).Live
	default:
		done = func(a *alloc) bool { return succeeded(a) && (perNode || g.current(a)) }
		due = func(a *alloc) bool {
			return a.Next == "" && (a.Desired == structs.DesiredRun || a.Slot == structs.SlotAbandoned)
		}
	}
	if perNode {
		return g.queued() == 0 && some(own, done) && !some(own, func(a *alloc) bool { return due(a) && !done(a) })
	}
	return count(own, done) >= g.spec.Count
}

func (c *Checker) checkStart(s *step) {
	if len(s.placed) > 0 && s.job != nil && c.starts[s.job.CreateIndex].waits {
		c.failf(22, "%s was placed before its dependency %s was met", describe(s.placed[0]), c.starts[s.job.CreateIndex].unmet(s.job)[0].Job)
	}
}

func (c *Checker) awaitsDependency(s *state.Snapshot, job *structs.Job) bool {
	return c.starts[job.CreateIndex].waits && !runsAnything(s, job)
}

// familyOf returns the max_concurrent that a job is under, or 0, and the children that share it.
func familyOf(s *state.Snapshot, job *structs.Job) (limit int, children []*structs.Job) {
	if job == nil || job.Origin == nil || job.IsParent() {
		return 0, nil
	}
	limit = job.MaxConcurrent
	for other := range s.Jobs(structs.JobKey{}) {
		if other.CreateIndex == job.Origin.ParentIndex {
			limit = other.MaxConcurrent
		} else if other.Origin != nil && other.Origin.ParentIndex == job.Origin.ParentIndex {
			children = append(children, other)
		}
	}
	return limit, children
}

func occupiesNodes(s *state.Snapshot, job *structs.Job) bool {
	return some(s.JobAllocations(job.Key()), func(a *alloc) bool { return !a.Finished() })
}

func turnsTaken(s *state.Snapshot, children []*structs.Job) int {
	return count(children, func(child *structs.Job) bool {
		return !gated(s, child.Key()) && (s.JobStatus(child.Key()) != structs.JobDead || occupiesNodes(s, child))
	})
}

func awaitsTurn(s *state.Snapshot, job *structs.Job) bool {
	limit, children := familyOf(s, job)
	return limit > 0 && turnsTaken(s, children) >= limit
}

func (c *Checker) watchCap(commit Commit, job *structs.Job) {
	if was := commit.Before.Job(job.Key()); was != nil && was.MaxConcurrent != job.MaxConcurrent {
		c.recapped[job.CreateIndex] = true
	}
}

// checkConcurrency counts the children that run. Under a cap that has changed, those
// that already had their turns keep them, and only checkTurnGiven applies.
func (c *Checker) checkConcurrency(s *step) {
	if len(s.placed) == 0 {
		return
	}
	limit, children := familyOf(s.After, s.job)
	running := count(children, func(child *structs.Job) bool { return occupiesNodes(s.After, child) })
	if gateOf(s.Basis, s.key).Queued || limit > 0 && running > limit && !c.recapped[s.job.Origin.ParentIndex] {
		c.failf(22, "%s was placed out of turn: %d children run, and max_concurrent is %d", describe(s.placed[0]), running, limit)
	}
}

func (c *Checker) checkTurnGiven(commit Commit, key structs.JobKey) {
	job := commit.After.Job(key)
	limit, children := familyOf(commit.After, job)
	if limit == 0 || gated(commit.After, key) || commit.Before.Job(key) != nil && !gateOf(commit.Before, key).Queued {
		return
	}
	c.Tally["turn given"]++
	if taken := turnsTaken(commit.After, children); taken > limit {
		c.failf(22, "%s was given turn %d, and max_concurrent is %d", key.ID, taken, limit)
	}
	for _, other := range children {
		before := other.Priority > job.Priority || other.Priority == job.Priority && other.CreateIndex < job.CreateIndex
		if gate := gateOf(commit.After, other.Key()); before && gate.Queued && !gate.Shut && !other.Stop {
			c.failf(22, "%s was given a turn before %s", key.ID, other.ID)
		}
	}
}
