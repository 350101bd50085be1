package structs

import "time"

// EvalStatus is how far an evaluation has come.
type EvalStatus string

// The statuses of an evaluation.
const (
	EvalPending  EvalStatus = "pending" // ready, or delayed until WaitUntil
	EvalBlocked  EvalStatus = "blocked" // waits for the cluster to change
	EvalComplete EvalStatus = "complete"
	EvalFailed   EvalStatus = "failed"
	EvalCanceled EvalStatus = "canceled" // another did its work, or none is left
)

// Trigger is what called for an evaluation.
type Trigger string

// The triggers.
const (
	TriggerJobRegister       Trigger = "job-register"
	TriggerJobDeregister     Trigger = "job-deregister"
	TriggerJobScaling        Trigger = "job-scaling"
	TriggerNodeUpdate        Trigger = "node-update"
	TriggerAllocStop         Trigger = "alloc-stop"
	TriggerAllocFailure      Trigger = "alloc-failure"
	TriggerReschedule        Trigger = "alloc-reschedule"
	TriggerQueuedAllocs      Trigger = "queued-allocs"
	TriggerMaxPlans          Trigger = "max-plan-attempts"
	TriggerFailedFollowup    Trigger = "failed-follow-up"
	TriggerDeployment        Trigger = "deployment-watcher"
	TriggerNodeDrain         Trigger = "node-drain"
	TriggerReconnect         Trigger = "reconnect"
	TriggerDisconnectTimeout Trigger = "max-disconnect-timeout"
	TriggerPreemption        Trigger = "preemption"
	TriggerPeriodic          Trigger = "periodic-job"
	TriggerRunTimeout        Trigger = "max-run-duration"
	TriggerDisruption        Trigger = "disruption-budget"
	TriggerMaintenance       Trigger = "maintenance"
	TriggerRebalance         Trigger = "rebalance"
)

// Evaluation is one request to bring a job's allocations in line with the job.
type Evaluation struct {
	ID          string
	Job         JobKey
	Type        JobType
	Priority    int
	TriggeredBy Trigger
	NodeID      string // the node whose change called for it, if any
	WaitUntil   time.Time
	// DeploymentID names the deployment that was active when it ran, if any.
	DeploymentID string

	Status      EvalStatus
	Description string
	Cause       WaitCause                    // if it is or was blocked
	Failures    map[string]*PlacementFailure // by group

	PreviousEval string
	NextEval     string
	BlockedEval  string // the evaluation that waits to place what this one could not

	CreateTime  time.Time
	ModifyTime  time.Time
	CreateIndex uint64
	ModifyIndex uint64
}

// Open reports whether the evaluation has yet to end.
func (e *Evaluation) Open() bool { return e.Status == EvalPending || e.Status == EvalBlocked }

// PlacementFailure says why some allocations of a group found no node. Each
// node is counted once, under the first rule that it failed.
type PlacementFailure struct {
	Unplaced int
	Held     string // what kept some from looking for a node at all, such as a quota or a dependency

	NodePool       string
	NodesInPool    int            // that are ready and eligible
	NodesAvailable map[string]int // of those, the ones in the job's datacenters, by datacenter

	Filtered        map[string]int // nodes ruled out, by constraint
	FilteredClasses map[string]int // the same, by node class

	Exhausted        map[string]int // nodes without room, by dimension
	ExhaustedClasses map[string]int // the same, by node class
}
