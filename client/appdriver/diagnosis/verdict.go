// Package diagnosis holds what the app driver finds out about a job: a [Verdict] on
// whether it has reached a goal, each [Obstacle] in its way, and a [Report] for a
// person who must find out why. Package appdriver returns these, and they are
// the JSON of `drover job wait` and `drover job describe`.
package diagnosis

// Verdict is how a job stands against a goal, such as running or being stopped.
type Verdict struct {
	// Obstacles is empty once the goal is reached.
	Obstacles []Obstacle
	// Version is that of the job which was judged, or 0 if there is none.
	Version uint64
	// Final means that the obstacles will stay until someone steps in.
	Final bool
	// Summary says in a few words what has been reached, such as "is running version 2: 3 allocations".
	Summary string
	// RolledBack, unless empty, tells of the failure that made auto_revert restore the version that is judged.
	RolledBack string
}

// Obstacle is one thing that is in the way. The fields that do not apply are empty.
type Obstacle struct {
	Kind    Kind   // what sort of thing it is
	Job     string `json:",omitempty"` // the job's ID
	Group   string `json:",omitempty"` // the group's name
	AllocID string `json:",omitempty"` // the allocation's whole ID
	Task    string `json:",omitempty"` // the task's name
	Node    string `json:",omitempty"` // the node's name
	Message string // all of it in words, on one line
}

// Kind classifies an [Obstacle].
type Kind string

// The kinds of obstacle.
const (
	KindJob        Kind = "job"        // it is missing, stopped or not yet stopped, or a group has too few or too many
	KindPlacement  Kind = "placement"  // no node can take an allocation
	KindEvaluation Kind = "evaluation" // one is pending, delayed or blocked
	KindDeployment Kind = "deployment" // one is under way, paused, awaiting promotion or failed
	KindAllocation Kind = "allocation" // one is starting, stopping, outdated or yet to prove healthy
	KindTask       Kind = "task"       // one has failed, is not running or is unhealthy
	KindNode       Kind = "node"       // one is down, disconnected or ineligible
	KindVolume     Kind = "volume"     // a volume or a snapshot is missing or not ready
	KindServer     Kind = "server"     // the cluster does not answer
)
