package structs

import "time"

// ExplainRequest asks why a job is not running.
type ExplainRequest struct {
	Key  JobKey // a stored job, unless Job is given
	Job  *Job   // a job to explain as if it were submitted
	Node string // the name, ID or ID prefix of a node to report on in full, if any
	Veil Veil   // a server adds what the caller may not read
}

// Veil is what an explanation must not name. The zero value hides nothing.
type Veil struct {
	Nodes      bool     // hide what nodes are called, and what they have
	Namespaces []string // whose jobs, other than the one that is explained
}

// Explanation says what a job lacks, why, and what would help. Each Text in it is a
// sentence for people, and may be reworded in any release.
type Explanation struct {
	Job      JobKey // that is explained
	Version  uint64 // of that job
	Proposed bool   // that version is not stored
	Summary  string // the whole, in a sentence or two

	Shortfalls  []Shortfall   // none if the job lacks nothing
	Node        []NodeVerdict // on the node that was asked about: one for each group
	Suggestions []Suggestion  // alternatives, the least change first
}

// Shortfall is something that a job lacks, with its cause.
type Shortfall struct {
	Cause Cause  // for programs to act on
	Text  string // for people
	// Job is the one that was explained, at a Depth of 0. One for a dependency is
	// followed by those of the job that it waits for, one deeper.
	Job   JobKey
	Depth int       // how many dependencies away from the job that was explained
	Group string    // empty if it concerns the whole job
	Count int       // the allocations that it holds up
	Until time.Time // when it ends or times out, if that is known
	Other JobKey    // the job that is in the way, if any

	// These are given if nodes were searched.
	Nodes   int
	Rules   []RuleTally   // each that any node fails, the most decisive first
	Nearest []NodeVerdict // the few nodes that miss by least
}

// Cause is a kind of [Shortfall].
type Cause string

// The causes.
const (
	CauseNoRoom      Cause = "no-room"     // nodes suit it, and are too full
	CauseNoNode      Cause = "no-node"     // no node suits it, however empty
	CauseReserved    Cause = "reserved"    // the room is kept for a longer waiter
	CausePreempting  Cause = "preempting"  // what is in its way has yet to exit
	CauseQuota       Cause = "quota"       // its namespace's
	CauseGang        Cause = "gang"        // another member cannot be placed
	CauseDependency  Cause = "dependency"  // on the Other job
	CauseConcurrency Cause = "concurrency" // the MaxConcurrent of the Other job

	CauseBudget    Cause = "budget"    // a disruption budget holds an update or a move
	CauseSurge     Cause = "surge"     // an original runs on until its replacement is healthy
	CauseRollout   Cause = "rollout"   // update.max_parallel, or an unhealthy allocation, holds an update
	CauseMigration Cause = "migration" // migrate.max_parallel, or a lack of consent, holds a move

	CauseDeploymentFailed Cause = "deployment-failed" // a failed deployment replaces nothing more
	CauseDeploymentPaused Cause = "deployment-paused" // nor does a paused one
	CauseUnpromoted       Cause = "unpromoted"        // its canaries await promotion

	CauseRescheduleDelay Cause = "reschedule-delay" // it failed, and is replaced after a delay
	CauseNoReschedule    Cause = "no-reschedule"    // it failed or was cut short, and has no attempt left
	CauseDisconnected    Cause = "disconnected"     // its node is silent, and it has no stand-in
	CauseMayStillRun     Cause = "may-still-run"    // a lost allocation's stop_on_client_after has yet to pass
	CauseStarting        Cause = "starting"         // it is placed, and its node has yet to run it

	CauseEvalsPaused Cause = "evaluations-paused" // see [SchedulerConfig.PauseEvals]
	CauseUnevaluated Cause = "unevaluated"        // there is room, and the scheduler has yet to look
	CauseStopped     Cause = "stopped"            // the job is stopped
	CauseParent      Cause = "parent"             // it is periodic or parameterized, and runs nothing itself
)

// Obstacle is one thing that keeps an allocation off a node.
type Obstacle struct {
	Kind       ObstacleKind // says which of the other fields are set
	Name       string       // of the driver, port or custom resource, or the reason that a volume or a plug-in gives
	Constraint Constraint   // for ObstacleConstraint and ObstacleDistinct
	Has        string       // the node's status, window, pool, datacenter or value of the attribute
	Short      int          // by how many MHz, MB, cores or units
	Text       string       // a phrase that follows the node's name
}

// ObstacleKind is a kind of [Obstacle].
type ObstacleKind string

// The kinds of obstacle: those of a node's state, of what it is, and of what it holds.
const (
	ObstacleNotReady    ObstacleKind = "not-ready"   // it is down, disconnected or initializing
	ObstacleIneligible  ObstacleKind = "ineligible"  // an operator ruled out new placements
	ObstacleDraining    ObstacleKind = "draining"    // it is being drained
	ObstacleMaintenance ObstacleKind = "maintenance" // its window has started

	ObstaclePool       ObstacleKind = "pool"       // it is in another pool
	ObstacleDatacenter ObstacleKind = "datacenter" // it is in none of the job's datacenters
	ObstacleConstraint ObstacleKind = "constraint" // it fails a constraint
	ObstacleDriver     ObstacleKind = "driver"     // a driver is missing or unhealthy
	ObstacleNetwork    ObstacleKind = "network"    // it lacks a port's host network
	ObstacleVolume     ObstacleKind = "volume"     // it lacks a volume, or has one that will not do
	ObstaclePinned     ObstacleKind = "pinned"     // a sticky volume is on another node
	ObstacleNoDevices  ObstacleKind = "no-devices" // it has no such devices, even when empty
	ObstacleNoCustom   ObstacleKind = "no-custom"  // it declares none of a custom resource
	ObstaclePlugin     ObstacleKind = "plugin"     // a plug-in's predicate rules it out

	ObstacleDistinct     ObstacleKind = "distinct"      // distinct_hosts or distinct_property allows no more there
	ObstacleVolumeInUse  ObstacleKind = "volume-in-use" // another allocation has a single-writer volume
	ObstacleCPU          ObstacleKind = "cpu"           // too little is free
	ObstacleMemory       ObstacleKind = "memory"        // too little is free
	ObstacleDisk         ObstacleKind = "disk"          // too little is free
	ObstacleCores        ObstacleKind = "cores"         // too few are free
	ObstacleDevices      ObstacleKind = "devices"       // too few are free
	ObstacleCustom       ObstacleKind = "custom"        // too little of a custom resource is free
	ObstacleProcurer     ObstacleKind = "procurer"      // a plug-in cannot procure its resource there
	ObstaclePort         ObstacleKind = "port"          // a static port is taken
	ObstacleDynamicPorts ObstacleKind = "dynamic-ports" // too few are free
	ObstacleMaxAllocs    ObstacleKind = "max-allocs"    // it has as many allocations as it allows
	ObstacleFallback     ObstacleKind = "fallback"      // what it may fall back to is still held
	ObstacleReserved     ObstacleKind = "reserved"      // its room is kept for a longer waiter
)

// RuleTally is the nodes that one obstacle is on. A node is counted under all that it has.
type RuleTally struct {
	Obstacle Obstacle // with the least Short of any, and no Has
	Nodes    int      // how many have it
	Only     int      // of those, the ones with no other obstacle
	Names    []string // of the first few
	Text     string   // for people
}

// NodeVerdict is everything that keeps one more allocation of a group off a node.
type NodeVerdict struct {
	NodeID, NodeName string     // the node
	Group            string     // the group's name
	Obstacles        []Obstacle // none if it would fit
	Text             string     // for people
}
