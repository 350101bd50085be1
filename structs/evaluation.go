package structs

import "time"

// EvalStatus is how far an evaluation has come.
type EvalStatus string

// The statuses of an evaluation.
const (
	EvalPending  EvalStatus = "pending"  // ready, or delayed until WaitUntil
	EvalBlocked  EvalStatus = "blocked"  // waits for the cluster to change
	EvalComplete EvalStatus = "complete" // its plan was committed, though some allocations may have found no node
	EvalFailed   EvalStatus = "failed"   // it could not be run, or its plans were rejected; another follows
	EvalCanceled EvalStatus = "canceled" // another did its work, or none is left
)

// Trigger is what called for an evaluation.
type Trigger string

// The triggers.
const (
	TriggerJobRegister       Trigger = "job-register"           // the job was submitted, dispatched or reverted, or an evaluation was asked for
	TriggerJobDeregister     Trigger = "job-deregister"         // it was stopped or purged
	TriggerJobScaling        Trigger = "job-scaling"            // a count was changed
	TriggerNodeUpdate        Trigger = "node-update"            // a node came, went or changed
	TriggerAllocStop         Trigger = "alloc-stop"             // somebody stopped an allocation
	TriggerAllocFailure      Trigger = "alloc-failure"          // an allocation failed, exited or was lost
	TriggerReschedule        Trigger = "alloc-reschedule"       // a reschedule delay ends
	TriggerQueuedAllocs      Trigger = "queued-allocs"          // an earlier evaluation left allocations unplaced
	TriggerMaxPlans          Trigger = "max-plan-attempts"      // an earlier evaluation's plans were all rejected
	TriggerFailedFollowup    Trigger = "failed-follow-up"       // an earlier evaluation could not be run
	TriggerDeployment        Trigger = "deployment-watcher"     // a deployment can go on, or has changed course
	TriggerNodeDrain         Trigger = "node-drain"             // a drain began, or can go on
	TriggerReconnect         Trigger = "reconnect"              // an unknown allocation was heard of
	TriggerDisconnectTimeout Trigger = "max-disconnect-timeout" // a disconnect window ends
	TriggerPreemption        Trigger = "preemption"             // an allocation was evicted
	TriggerPeriodic          Trigger = "periodic-job"           // the job was launched by a periodic parent
	TriggerRunTimeout        Trigger = "max-run-duration"       // an allocation reached its max_run_duration
	TriggerDisruption        Trigger = "disruption-budget"      // a disruption budget has more or less to spare
	TriggerMaintenance       Trigger = "maintenance"            // a maintenance window or an offer changed
	TriggerRebalance         Trigger = "rebalance"              // a rebalance began, or can go on
)

// Evaluation is one request to bring a job's allocations in line with the job.
type Evaluation struct {
	ID          string    // a UUID
	Job         JobKey    // that it is for
	Type        JobType   // of that job
	Priority    int       // in the queue; usually the job's
	TriggeredBy Trigger   // what called for it
	NodeID      string    // the node whose change called for it, if any
	WaitUntil   time.Time // when it falls due; zero means at once
	// DeploymentID names the deployment that was active when it ran, if any.
	DeploymentID string

	Status      EvalStatus                   // how far it has come
	Description string                       // why it waits, failed or was canceled
	Cause       WaitCause                    // if it is or was blocked
	Failures    map[string]*PlacementFailure // by group

	PreviousEval string // the evaluation that created it, if any
	NextEval     string // the one that tries again, if it failed
	BlockedEval  string // the evaluation that waits to place what this one could not

	CreateTime  time.Time // when it was created
	ModifyTime  time.Time // when it last changed
	CreateIndex uint64    // of the change that created it
	ModifyIndex uint64    // of the last change to it
}

// Open reports whether the evaluation has yet to end.
func (e *Evaluation) Open() bool { return e.Status == EvalPending || e.Status == EvalBlocked }

// PlacementFailure says why some allocations of a group found no node. Each
// node is counted once, under the first rule that it failed.
type PlacementFailure struct {
	Unplaced int    // how many allocations
	Held     string // what kept some from looking for a node at all, such as a quota or a dependency

	NodePool       string         // the job's
	NodesInPool    int            // that are ready and eligible
	NodesAvailable map[string]int // of those, the ones in the job's datacenters, by datacenter

	Filtered        map[string]int // nodes ruled out, by constraint
	FilteredClasses map[string]int // the same, by node class

	Exhausted        map[string]int // nodes without room, by dimension
	ExhaustedClasses map[string]int // the same, by node class
}
