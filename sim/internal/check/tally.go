package check

import (
	"strings"

	"github.com/drover-sched/drover/structs"
)

// tallyStep counts the reasons given, and the situations that are hard to reach.
func (c *Checker) tallyStep(s *step) {
	for _, a := range s.stopped {
		reason, _, _ := strings.Cut(a.DesiredDescription, " ID ")
		c.Tally["reason: "+reason]++
	}
	for _, a := range s.allocs {
		if a.ModifyIndex > s.Before.Index() && a.Client == structs.ClientUnknown && s.Before.Allocation(a.ID).Client != a.Client {
			c.Tally["reason: "+a.ClientDescription]++
		}
	}
	c.note("reason: "+structs.StatusAllocInPlace, len(s.updated))
	c.note("reinstatement", len(s.reinstated))
	c.note("placement", len(s.placed))
	c.note("placement of a canary", count(s.placed, func(a *alloc) bool { return a.Canary }))
	c.note("placement of an old version", count(s.placed, func(a *alloc) bool { return !s.current(a) }))
	c.note("placement of a stand-in", count(s.placed, func(a *alloc) bool {
		previous := s.find(a.Previous)
		return previous != nil && previous.Live() && !outgoing(previous)
	}))
	if len(s.placed)+len(s.stopped) == 0 {
		return
	}
	if s.Basis != s.Before {
		c.Tally["plan made from a stale state"]++
	}
	draining := some(s.basis.allocs, func(a *alloc) bool { return a.Live() && s.Basis.Node(a.NodeID).Draining() })
	unknown := some(s.basis.allocs, func(a *alloc) bool { return a.Client == structs.ClientUnknown })
	if s.canaries() > 0 && draining && unknown {
		c.Tally["plan amid canaries, a drain and a disconnect"]++
	}
}

func (c *Checker) note(what string, times int) {
	if times > 0 {
		c.Tally[what] += times
	}
}

func (c *Checker) tallyJob(commit Commit, key structs.JobKey) {
	for _, eval := range commit.After.OpenEvaluations(key) {
		if eval.CreateIndex > commit.Before.Index() && eval.Description != "" && !eval.Cause.Gated() && eval.Cause != structs.WaitQuota { // Those name names.
			c.Tally["reason: "+eval.Description]++
		}
	}
	if job := commit.After.Job(key); job != nil && job.ModifyIndex > commit.Before.Index() {
		switch {
		case job.Rollback:
			c.Tally["rollback"]++
		case job.Origin != nil:
			c.Tally["child job"]++
		}
	}
}
