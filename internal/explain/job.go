// Package explain says why a job lacks what it does and what would help, and
// why an allocation is where it is.
//
// It keeps no account of its own: a job is put to the real scheduler again, and an
// allocation's history is read from the records. Like those, it has no clock and does no I/O.
package explain

import (
	"fmt"
	"time"

	"github.com/drover-sched/drover/internal/dependency"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Subject is a job as its next evaluation would find it.
type Subject struct {
	Input   scheduler.Input
	Awaited []Awaited // its unmet dependencies
	Turn    *Turn     // nil unless it waits for one
}

// Awaited is an unmet dependency.
type Awaited struct {
	structs.Dependency
	Verdict  dependency.Verdict
	Deadline time.Time // zero without a timeout
	Subject  *Subject  // the awaited job; nil if it does not exist, is earlier in the chain, or is Beyond
	Beyond   bool      // the chain is too long, and was not followed to this job
}

// Turn is a child's place under its parent's max_concurrent.
type Turn struct {
	Limit  int // the parent's max_concurrent
	Active int // the children that have their turn
	Ahead  int // the children that wait before this one
}

// Case is all that is needed to explain a job. The engine gathers it under its lock, and
// [Case.Run] then needs no lock, but must be the only user of the fleet.
type Case struct {
	Subject
	Proposed bool // the job came with the question, and is not stored
	// Next is the job as a version that is yet to be submitted, and Stable the one that it
	// could be reverted to. Either is nil if that would be refused.
	Next, Stable  *Subject
	StableVersion uint64

	State   *state.Snapshot
	Fleet   *scheduler.Fleet
	PerNode []*structs.Job        // the system and sysbatch jobs, which would take room on any new node
	Blocked []*structs.Evaluation // of all jobs, as they compete for any room that is made
	NodeID  string                // a node to give a verdict on, if not empty
	Veil    structs.Veil          // what the caller may not be told
}

// Run explains the job, and survives a plug-in's panic.
func (c *Case) Run() (e *structs.Explanation, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			e, err = nil, fmt.Errorf("the scheduler panicked: %v", cause)
		}
	}()
	job, phrases := c.Input.Job, wording{c.Veil}
	d := c.Fleet.Diagnose(c.Input, scheduler.Inquiry{Survey: true, NodeID: c.NodeID})
	e = &structs.Explanation{Job: job.Key(), Version: job.Version, Proposed: c.Proposed}
	e.Shortfalls = (&finder{Case: c, wording: phrases, Subject: &c.Subject, d: d}).find()
	for _, v := range d.Verdicts {
		e.Node = append(e.Node, phrases.verdictOnAsked(v, c.Input.Allocs))
	}
	if e.Shortfalls != nil {
		e.Suggestions = (&search{Case: c}).suggest(d, e.Shortfalls)
	}
	e.Summary = c.summary(d, e.Shortfalls)
	return e, nil
}

func (c *Case) summary(d *scheduler.Diagnosis, shortfalls []structs.Shortfall) string {
	job, unplaced, held := c.Input.Job, 0, 0
	for _, failure := range d.Failures {
		unplaced += failure.Unplaced
	}
	for _, s := range shortfalls {
		if s.Depth == 0 {
			held += s.Count
		}
	}
	switch {
	case shortfalls == nil && c.Proposed:
		return fmt.Sprintf("Job %q would lack nothing: there is a place for all that it asks for.", job.ID)
	case shortfalls == nil && c.State.JobStatus(job.Key()) == structs.JobDead && job.Type.RunsOnce():
		return fmt.Sprintf("Job %q lacks nothing: its work is done.", job.ID)
	case shortfalls == nil:
		return fmt.Sprintf("Job %q lacks nothing: all that it asks for is running.", job.ID)
	case job.Stop || job.IsParent() || held == 0:
		return fmt.Sprintf("Job %q has nothing to run.", job.ID)
	case unplaced > 0 && c.Proposed:
		return fmt.Sprintf("Job %q would leave %s unplaced.", job.ID, words.Count(unplaced, "allocation"))
	case unplaced > 0:
		return fmt.Sprintf("Job %q has %s that cannot be placed.", job.ID, words.Count(unplaced, "allocation"))
	}
	return fmt.Sprintf("Job %q has %s held up.", job.ID, words.Count(held, "allocation"))
}
