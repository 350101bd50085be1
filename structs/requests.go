package structs

import "time"

// SubmitOptions qualifies the submission of a job. The zero value suits most.
type SubmitOptions struct {
	// IfModifyIndex, if given, refuses the job unless its current version has
	// this ModifyIndex. 0 demands that the job is new.
	IfModifyIndex *uint64
	// PreserveCounts keeps the counts of the groups that already exist.
	PreserveCounts bool
	// PreserveResources keeps the resources of the tasks that already exist.
	PreserveResources bool
	// EvalPriority, unless 0, replaces the job's priority for this evaluation.
	EvalPriority int
	// Source is kept with the version, for people to read.
	Source *JobSource
	// IdempotencyToken, if given, makes a repeat of the submission within an hour
	// change nothing and return the same receipt, whatever was submitted in between.
	IdempotencyToken string
}

// StopOptions qualifies the stopping of a job.
type StopOptions struct {
	// Purge forgets the job and its versions. Its allocations stop either way.
	Purge        bool
	EvalPriority int // as in [SubmitOptions]
	// NoShutdownDelay is as in [StopAllocationOptions], for each of the job's allocations.
	NoShutdownDelay bool
}

// ScaleRequest sets the count of one group.
type ScaleRequest struct {
	Job   JobKey // that has the group
	Group string // its name
	Count int    // the new one
	// IfModifyIndex is as in [SubmitOptions].
	IfModifyIndex *uint64
}

// RevertRequest makes an earlier version of a job its next.
type RevertRequest struct {
	Job     JobKey // to revert
	Version uint64 // which must still be kept
	// IfVersion, if given, refuses the request unless it is the job's current version.
	IfVersion *uint64
}

// StabilityRequest says whether a version of a job is stable.
type StabilityRequest struct {
	Job     JobKey // that has the version
	Version uint64 // which must still be kept
	Stable  bool   // see [JobVersion]
}

// HealthVerdicts is an operator's judgement of some members of a deployment, by ID.
type HealthVerdicts struct {
	Healthy, Unhealthy []string // no allocation may be in both
}

// Receipt acknowledges a write, which by then is durable and visible to readers.
type Receipt struct {
	Index          uint64    // pass it as Wait.After to see only later changes
	EvalIDs        []string  // the evaluations that it called for
	JobModifyIndex uint64    // of the job's current version, if it concerned a job
	ChildID        string    // of the job that it dispatched or launched
	RevertedTo     *uint64   // the version that a failed deployment went back to
	Warnings       []Problem // about what will have no effect
}

// EvalID returns the first of the evaluations, or "" if there is none.
func (r Receipt) EvalID() string {
	if len(r.EvalIDs) == 0 {
		return ""
	}
	return r.EvalIDs[0]
}

// Wait makes a query block. The zero value answers at once.
//
// Each query returns an index with its answer. Asked again with that index as
// After, it answers when there is something new, or with the same once Timeout
// has passed.
type Wait struct {
	After   uint64        // an index; 0 answers at once
	Timeout time.Duration // 0 means 5 minutes, and 10 is the most
	// Stale lets a server answer from what it has, without asking the leader. It
	// then answers even if there is none, and may lack writes that were acknowledged.
	// It must have caught up with a leader once since it started.
	Stale bool
}
