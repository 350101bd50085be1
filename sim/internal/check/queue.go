package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is the part of invariant 9 that is about the queue, and the part of 10 that is about causes.

func blockedEval(s *state.Snapshot, key structs.JobKey) *structs.Evaluation {
	for _, eval := range s.OpenEvaluations(key) {
		if eval.Status == structs.EvalBlocked {
			return eval
		}
	}
	return nil
}

// standing is what decides a job's place in the queue.
type standing struct {
	priority int
	reserves bool
	share    float64
	since    uint64
}

// standingOf gives a job the highest priority and the greatest age among some of its evaluations.
func standingOf(s *state.Snapshot, job *structs.Job, reserved *structs.Reservation, evals ...*structs.Evaluation) standing {
	at := standing{job.Priority, reserved != nil && reserved.Job == job.Key(), shareOf(s, job.Namespace), s.Index()}
	for _, eval := range evals {
		at.priority, at.since = max(at.priority, eval.Priority), min(at.since, eval.CreateIndex)
	}
	return at
}

// aheadOf says why one job goes before another, or is empty.
func (a standing) aheadOf(b standing) string {
	var ahead bool
	var why string
	switch {
	case a.priority != b.priority:
		ahead, why = a.priority > b.priority, "of higher priority"
	case a.reserves != b.reserves:
		ahead, why = a.reserves, "which reserves"
	case a.share != b.share:
		ahead, why = a.share < b.share, "of a namespace with a lesser share"
	default:
		ahead, why = a.since < b.since, "which has waited longer"
	}
	if !ahead {
		return ""
	}
	return why
}

// checkOrder lets a job whose plan was rejected try again before its equals.
func (c *Checker) checkOrder(s *step) {
	if len(s.placed) == 0 {
		return
	}
	own := standingOf(s.Basis, s.job, s.Reserved, s.Basis.OpenEvaluations(s.key)...)
	for job := range s.Basis.Jobs(structs.JobKey{}) {
		blocked := blockedEval(s.Basis, job.Key())
		if blocked == nil || job.Key() == s.key || retriesLater(s.Basis, job.Key()) {
			continue
		}
		theirs := standingOf(s.Basis, job, s.Reserved, blocked)
		theirs.priority = job.Priority
		unsure := s.Retried || s.Reserved == nil && overdue(s.Basis, blockedEval(s.Basis, s.key), s.PlannedAt) || // It may be about to reserve.
			blocked.Cause.Gated() || blocked.CreateIndex < job.CreateIndex // That wait is over, or was another job's.
		if why := theirs.aheadOf(own); why != "" && (theirs.priority > own.priority || !unsure) {
			c.checkPassed(s, job, why)
		}
	}
}

func (c *Checker) checkPassed(s *step, job *structs.Job, why string) {
	c.Tally["placement past a waiting job "+why]++
	for _, waiter := range groupsOf(s.Basis, job.Key()) {
		for _, a := range s.placed {
			if waiter.waitsFor(s.Basis.Node(a.NodeID), s.Reserved) {
				c.failf(9, "%s took room that %s, %s, waits for", describe(a), waiter, why)
			}
		}
	}
}

func binds(reserved *structs.Reservation, job *structs.Job) bool {
	return reserved != nil && reserved.Job != job.Key() && job.Priority <= reserved.Priority && !job.Type.PerNode()
}

// keptFrom returns, as if they were allocations, what a reservation keeps from a group on a node.
func (g group) keptFrom(node *structs.Node, reserved *structs.Reservation) (kept []*alloc) {
	if binds(reserved, g.job) {
		for _, hold := range reserved.Holds[node.ID] {
			kept = append(kept, &alloc{Size: hold.Size, Claims: hold.Claims})
		}
	}
	return kept
}

// checkReservedRoom lets a job that is bound have only what is left beside the holds, or what it frees itself.
func (c *Checker) checkReservedRoom(s *step) {
	for _, a := range s.placed {
		node := s.Basis.Node(a.NodeID)
		kept, tenants := s.keptFrom(node, s.Reserved), tenantsOf(s.Basis, node)
		freed := func(t *alloc) bool { return t.Live() && (s.find(t.ID) == nil || !s.find(t.ID).Live()) }
		if kept != nil && !some(tenants, freed) && overfull(node, slices.Concat(tenants, kept, []*alloc{a}), &alloc{}) {
			c.failf(9, "%s took room that is reserved for %s", describe(a), s.Reserved.Job.ID)
		}
	}
}

// overdue reports whether a blocked evaluation, which may be nil, has waited for room long enough to reserve it.
func overdue(s *state.Snapshot, blocked *structs.Evaluation, now time.Time) bool {
	after := cmp.Or(s.SchedulerConfig().ReserveAfter, 10*time.Minute)
	return blocked != nil && after > 0 && blocked.Cause.ForRoom() && !blocked.Type.PerNode() && now.Sub(blocked.CreateTime) >= after
}

// checkReservation checks that the right job reserves, if any should.
func (c *Checker) checkReservation(s *state.Snapshot, reserved *structs.Reservation, now time.Time) {
	var holder *structs.Evaluation
	if reserved != nil {
		c.Tally["reservation"]++
		if holder = blockedEval(s, reserved.Job); !overdue(s, holder, now) || reserved.Priority != s.Job(reserved.Job).Priority {
			c.failf(9, "%s reserves room, and has not waited long enough for it at that priority", reserved.Job.ID)
			return
		}
		c.checkHolds(s, reserved)
	}
	for job := range s.Jobs(structs.JobKey{}) {
		blocked := blockedEval(s, job.Key())
		if !overdue(s, blocked, now) || !some(groupsOf(s, job.Key()), group.fitsInTime) {
			continue
		}
		if holder == nil || blocked.Priority > holder.Priority || blocked.Priority == holder.Priority && blocked.CreateIndex < holder.CreateIndex {
			c.failf(9, "%s is the longest waiter, and reserves nothing", job.ID)
		}
	}
}

// fitsInTime reports whether waiting would surely give a queued group room.
func (g group) fitsInTime() bool {
	if g.queued() == 0 || g.job.Gang || g.frozen() || g.updatesOnItsNodes() || !modelled(g.spec) || !g.withinQuota(1) {
		return false
	}
	for node := range g.state.Nodes("") {
		staying := where(tenantsOf(g.state, node), func(a *alloc) bool { return a.Job.Type == structs.JobTypeSystem || a.Job.Key() == g.key })
		if node.Schedulable() && !some(staying, func(a *alloc) bool { return a.Claims != nil }) &&
			cmp.Or(unsuited(g.job, g.spec, node), lacking(g.spec, node, staying), crowded(g.state, g.job, g.spec, node, g.siblings())) == "" {
			return true
		}
	}
	return false
}

// checkHolds checks that a job keeps no more than it lacks and may have.
func (c *Checker) checkHolds(s *state.Snapshot, reserved *structs.Reservation) {
	groups, lacks := where(groupsOf(s, reserved.Job), func(g group) bool { return g.queued() > 0 }), 0
	for _, g := range groups {
		lacks += g.queued()
	}
	var kept structs.Holdings
	for id, holds := range reserved.Holds {
		for _, hold := range holds {
			if kept = kept.Plus(holdingsOf(&alloc{Size: hold.Size}), 1); !some(groups, func(g group) bool { return g.couldFill(s.Node(id), hold) }) {
				c.failf(9, "%s reserves room on %s that it could not use", reserved.Job.ID, id)
			}
		}
	}
	if kept.Allocations > lacks {
		c.failf(9, "%s reserves room for %d, and lacks %d", reserved.Job.ID, kept.Allocations, lacks)
	}
	replaces := some(s.JobAllocations(reserved.Job), (*alloc).Live)
	if !replaces && exceeds(kept, quotaLeft(s, reserved.Job.Namespace)) {
		c.failf(9, "%s reserves more than its quota leaves it", reserved.Job.ID)
	}
}

func (g group) couldFill(node *structs.Node, hold structs.Hold) bool {
	return node != nil && node.Schedulable() && some(g.versions(), func(job *structs.Job) bool {
		spec := job.Group(g.name)
		return unsuited(job, spec, node) == "" && (hold.Size == spec.Size(node.CoreMHz()) || g.updatesOnItsNodes())
	})
}

// checkCause checks that a blocked evaluation waits for what it says. One that waits for room is
// not looked at again until there is some for it, so it may not know whether what there is is reserved.
func (c *Checker) checkCause(s *state.Snapshot, key structs.JobKey, groups []group, reserved *structs.Reservation) {
	blocked, job := blockedEval(s, key), s.Job(key)
	if blocked == nil {
		return
	}
	c.Tally["wait for: "+string(blocked.Cause)]++
	groups = where(groups, func(g group) bool { return g.queued() > 0 })
	var holds bool
	switch blocked.Cause {
	case structs.WaitDependency, structs.WaitTimedOut:
		holds = c.awaitsDependency(s, job)
	case structs.WaitConcurrency:
		holds = awaitsTurn(s, job)
	case structs.WaitQuota:
		holds = some(groups, func(g group) bool { return !g.withinQuota(g.atOnce()) })
	case structs.WaitRoom, structs.WaitGang, structs.WaitReserved:
		holds = some(groups, func(g group) bool { return g.lacksRoom(reserved) }) &&
			(blocked.Cause == structs.WaitReserved || job.Gang == (blocked.Cause == structs.WaitGang))
	}
	if !holds || blocked.Cause.Gated() != gated(s, key) {
		c.failf(10, "%s is blocked for %q, which is untrue: %s", key.ID, blocked.Cause, blocked.Description)
	}
}

// lacksRoom reports whether no node could take a group or, if it runs on each, whether some node could not.
func (g group) lacksRoom(reserved *structs.Reservation) bool {
	nodes := slices.Collect(g.state.Nodes(""))
	if g.job.Type.PerNode() {
		holdsBoth := g.spec.Fallback != nil && some(g.allocs, func(a *alloc) bool { return a.Live() && !g.current(a) })
		return holdsBoth || some(nodes, func(node *structs.Node) bool { return node.Schedulable() && !g.hasRoom(node) })
	}
	return !some(nodes, func(node *structs.Node) bool { return g.findsRoom(node, reserved) })
}
