package diagnose

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

// Report is a support bundle for one job. It leaves out the job's specification,
// which may hold secrets; its logs may too. Its lists are oldest first.
type Report struct {
	Job     structs.JobKey
	Time    time.Time
	Type    structs.JobType // empty if the job was purged
	Version uint64
	// Verdict is against [Stopped] if the job is stopped or purged, and otherwise against [Running].
	Verdict Verdict

	Deployments []Deployment
	Evaluations []Evaluation
	Allocations []Allocation
	Nodes       []Node // of those allocations
	Volumes     []Volume
	Events      []Event
	// Gaps says what is left out and why, such as a limit or a right that the caller lacks.
	Gaps []string
}

// Deployment is a rollout in a [Report].
type Deployment struct {
	ID          string
	Version     uint64
	Status      structs.DeploymentStatus
	Description string
}

// Evaluation is an evaluation in a [Report].
type Evaluation struct {
	ID          string
	Time        time.Time
	Trigger     structs.Trigger
	Status      structs.EvalStatus
	Description string
	Failures    []string // a line for each group that could not be placed
}

// Allocation is an allocation in a [Report].
type Allocation struct {
	ID, Name    string
	Node        string // its name
	Version     uint64
	Desired     structs.DesiredStatus
	Status      structs.ClientStatus
	Health      string // "healthy", "unhealthy" or empty
	Description string
	Endpoints   []structs.Endpoint
	Tasks       []Task
}

// Task is a task in a [Report], with the end of its output.
type Task struct {
	Name string
	structs.TaskState
	Stdout, Stderr string
}

// Node is a node in a [Report].
type Node struct {
	ID, Name   string
	Status     structs.NodeStatus
	Since      time.Time
	Ineligible bool
}

// Volume is a dynamic host volume in a [Report].
type Volume struct {
	ID, Name string
	NodeID   string
	State    structs.VolumeState
	Cause    string
}

// Event is a change from the event stream, in a [Report].
type Event struct {
	Index   uint64
	Type    structs.EventType
	Summary string
}
