package diagnosis

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

// Report is a support bundle for one job. It leaves out the job's specification,
// which may hold secrets; its logs may too. Its lists are oldest first, and bounded.
type Report struct {
	Job     structs.JobKey  // which job
	Time    time.Time       // when the report was gathered
	Type    structs.JobType // empty if the job was purged
	Version uint64          // the job's current version
	// Verdict says whether all its work has exited, if the job is stopped or purged,
	// and otherwise whether it is running.
	Verdict Verdict

	Deployments []Deployment // the latest
	Evaluations []Evaluation // the latest
	Allocations []Allocation // those in the way first, if not all fit
	Nodes       []Node       // of those allocations
	Volumes     []Volume     // that the job names
	Events      []Event      // the latest about the job and what it owns
	// Gaps says what is left out and why, such as a limit or a right that the caller lacks.
	Gaps []string
}

// Deployment is a rollout in a [Report].
type Deployment struct {
	ID          string                   // in full
	Version     uint64                   // of the job that it rolls out
	Status      structs.DeploymentStatus // how far it has come
	Description string                   // why it has that status
}

// Evaluation is an evaluation in a [Report].
type Evaluation struct {
	ID          string             // in full
	Time        time.Time          // when it was created
	Trigger     structs.Trigger    // what called for it
	Status      structs.EvalStatus // how far it has come
	Description string             // why it has that status
	Failures    []string           // a line for each group that could not be placed
}

// Allocation is an allocation in a [Report].
type Allocation struct {
	ID          string                // in full
	Name        string                // such as "web.app[0]"
	Node        string                // its node's name
	Version     uint64                // of the job that it runs
	Desired     structs.DesiredStatus // what the servers want of it
	Status      structs.ClientStatus  // what its node last said of it
	Health      string                // "healthy", "unhealthy" or empty
	Description string                // why it was stopped, or how it ended
	Endpoints   []structs.Endpoint    // its services, with their checks
	Tasks       []Task                // in order of name
}

// Task is a task in a [Report].
type Task struct {
	Name              string // within its group
	structs.TaskState        // as its node last reported it
	Stdout, Stderr    string // the end of its output
}

// Node is a node in a [Report].
type Node struct {
	ID, Name   string             // the ID is in full
	Status     structs.NodeStatus // as the servers see it
	Since      time.Time          // when it took that status
	Ineligible bool               // an operator has ruled out new placements
}

// Volume is a dynamic host volume in a [Report].
type Volume struct {
	ID, Name string              // the ID is in full
	NodeID   string              // of the node that holds it
	State    structs.VolumeState // whether it is ready
	Cause    string              // why its node's last work on it failed, if it did
}

// Event is a change from the event stream, in a [Report].
type Event struct {
	Index   uint64            // of the change
	Type    structs.EventType // what happened
	Summary string            // the record that changed, on one line
}
