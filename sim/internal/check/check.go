// Package check judges a simulated run by the invariants of docs/invariants.md.
//
// It works from the records and from its own memory of them, and shares no
// logic with the reconcilers or controllers that it judges. Only invariant 11,
// which is about what the scheduler would do, calls the scheduler.
package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Violation is an invariant found broken.
type Violation struct {
	Invariant int
	Detail    string
}

// Commit is one log entry, seen from outside.
type Commit struct {
	Before, After *state.Snapshot
	Now           time.Time

	// A plan counts as made in the state that its scheduler saw, and at that
	// time. For any other entry these are Before and Now.
	Basis     *state.Snapshot
	PlannedAt time.Time
	Reserved  *structs.Reservation // as its scheduler saw it
	Retried   bool                 // an earlier plan for the same evaluation was rejected

}

// Checker follows one cluster from its first commit.
type Checker struct {
	Violation *Violation     // the first
	Tally     map[string]int // what the run has come across

	forgotten map[structs.JobKey][]*structs.Allocation // by garbage collection
	lines     map[string][]attempt                     // by allocation
	progress  map[rolloutKey]time.Time
	spreads   map[rolloutKey]*spreadWatch
	starts    map[uint64]*start // by a job's CreateIndex
	recapped  map[uint64]bool   // likewise: the parents whose max_concurrent has changed

	fleet      *scheduler.Fleet
	fleetIndex uint64 // of the state that it was made from
}

// rolloutKey names a group in one version of a job.
type rolloutKey struct {
	jobIndex uint64
	group    string
}

// New returns a checker that has seen nothing.
func New() *Checker {
	return &Checker{
		Tally: map[string]int{}, forgotten: map[structs.JobKey][]*structs.Allocation{}, lines: map[string][]attempt{},
		progress: map[rolloutKey]time.Time{}, spreads: map[rolloutKey]*spreadWatch{}, starts: map[uint64]*start{}, recapped: map[uint64]bool{},
	}
}

func (c *Checker) failf(invariant int, format string, args ...any) {
	if c.Violation == nil {
		c.Violation = &Violation{invariant, fmt.Sprintf(format, args...)}
	}
}

// Commit checks what must hold after every commit.
func (c *Checker) Commit(commit Commit) {
	for job := range commit.After.Jobs(structs.JobKey{}) {
		c.watchStart(commit, job)
		c.watchCap(commit, job)
	}
	for key := range commit.After.JobKeys(structs.JobKey{}) {
		if commit.After.IndexOf(state.TopicJob(key)) > commit.Before.Index() {
			c.jobChanged(commit, key)
		}
	}
	for node := range commit.After.Nodes("") {
		if was := commit.Before.Node(node.ID); was != nil && node.ModifyIndex != was.ModifyIndex {
			c.checkDrainEnd(commit, was, node)
			c.watchNode(was, node)
		}
	}
	c.checkOffersKept(commit)
	c.checkHoldings(commit)
}

func (c *Checker) jobChanged(commit Commit, key structs.JobKey) {
	groups := groupsOf(commit.After, key)
	c.rememberForgotten(commit, key)
	for _, g := range groups {
		s := newStep(commit, g)
		for _, check := range stepChecks {
			check(c, s)
		}
	}
	c.checkSummary(commit.After, key, groups)
	c.checkDeploymentEnd(commit, key, groups)
	c.checkFreshStart(commit, key)
	c.checkTurnGiven(commit, key)
	c.tallyJob(commit, key)
}

var stepChecks = []func(*Checker, *step){
	(*Checker).checkNames, (*Checker).checkCount, (*Checker).checkFit,
	(*Checker).checkPlannedMoves, (*Checker).checkConsent, (*Checker).checkUpdateLimit, (*Checker).checkMigrateLimit, (*Checker).checkFrozen,
	(*Checker).checkRetries, (*Checker).checkRunsOnce, (*Checker).checkScaleDown, (*Checker).checkOrder,
	(*Checker).checkSurvivor, (*Checker).checkLineage,
	(*Checker).checkBudget, (*Checker).checkSurgeStart, (*Checker).checkOverdue, (*Checker).checkFallbackPlace, (*Checker).checkVerdicts,
	(*Checker).checkReservedRoom, (*Checker).checkStart, (*Checker).checkConcurrency, (*Checker).checkGangWhole,
	(*Checker).watchProgress, (*Checker).watchSpread, (*Checker).tallyStep,
}

func (c *Checker) rememberForgotten(commit Commit, key structs.JobKey) {
	for _, alloc := range commit.Before.JobAllocations(key) {
		if alloc.Finished() && commit.After.Allocation(alloc.ID) == nil {
			c.forgotten[key] = append(c.forgotten[key], alloc)
		}
	}
}

// Rest checks what must hold whenever the engine has nothing to do.
func (c *Checker) Rest(s *state.Snapshot, now time.Time, reserved *structs.Reservation) {
	c.checkReservation(s, reserved, now)
	for key := range s.JobKeys(structs.JobKey{}) {
		if retriesLater(s, key) {
			continue
		}
		groups := groupsOf(s, key)
		for _, g := range groups {
			c.checkStopped(g)
			c.checkSlots(g, now)
			c.checkSurgeGoesOn(g)
			c.checkMissing(g, reserved, now)
			c.checkGangWaitsWhole(g, now)
			c.checkSpread(g)
		}
		c.checkDeploymentGoesOn(s, key, groups, now)
		c.checkCause(s, key, groups, reserved)
		c.checkSettled(s, key, groups, reserved, now)
	}
	for node := range s.Nodes("") {
		c.checkDrainGoesOn(s, node, now)
		c.checkMark(s, node, now)
		c.checkUsage(s, node)
	}
	for w := range s.Windows() {
		c.checkMachines(s, w, now)
		c.checkOffers(s, w, now)
	}
}

// Retries reports whether any job is waiting out a plan conflict or a failed evaluation.
func Retries(s *state.Snapshot) bool {
	return some(slices.Collect(s.JobKeys(structs.JobKey{})), func(key structs.JobKey) bool { return retriesLater(s, key) })
}

// retriesLater reports whether a job's last evaluation came to nothing, and says so.
func retriesLater(s *state.Snapshot, key structs.JobKey) bool {
	return some(s.OpenEvaluations(key), func(e *structs.Evaluation) bool {
		return e.TriggeredBy == structs.TriggerMaxPlans || e.TriggeredBy == structs.TriggerFailedFollowup
	})
}
