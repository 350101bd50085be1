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
	Nodes      bool
	Namespaces []string // whose jobs, other than the one that is explained
}

// Explanation says what a job lacks, why, and what would help. Each Text in it is a
// sentence for people, and may be reworded in any release.
type Explanation struct {
	Job      JobKey
	Version  uint64
	Proposed bool // that version is not stored
	Summary  string

	Shortfalls  []Shortfall   // none if the job lacks nothing
	Node        []NodeVerdict // on the node that was asked about: one for each group
	Suggestions []Suggestion  // alternatives, the least change first
}

// Shortfall is something that a job lacks, with its cause.
type Shortfall struct {
	Cause Cause
	Text  string
	// Job is the one that was explained, at a Depth of 0. One for a dependency is
	// followed by those of the job that it waits for, one deeper.
	Job   JobKey
	Depth int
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

	CauseDeploymentFailed Cause = "deployment-failed"
	CauseDeploymentPaused Cause = "deployment-paused"
	CauseUnpromoted       Cause = "unpromoted"

	CauseRescheduleDelay Cause = "reschedule-delay"
	CauseNoReschedule    Cause = "no-reschedule" // it failed or was cut short, and has no attempt left
	CauseDisconnected    Cause = "disconnected"  // its node is silent, and it has no stand-in
	CauseMayStillRun     Cause = "may-still-run" // a lost allocation's stop_on_client_after has yet to pass
	CauseStarting        Cause = "starting"      // it is placed, and its node has yet to run it

	CauseEvalsPaused Cause = "evaluations-paused"
	CauseUnevaluated Cause = "unevaluated" // there is room, and the scheduler has yet to look
	CauseStopped     Cause = "stopped"
	CauseParent      Cause = "parent" // it is periodic or parameterized, and runs nothing itself
)

// Obstacle is one thing that keeps an allocation off a node.
type Obstacle struct {
	Kind       ObstacleKind
	Name       string     // of the driver, port or custom resource, or the reason that a volume or a plug-in gives
	Constraint Constraint // for ObstacleConstraint and ObstacleDistinct
	Has        string     // the node's status, window, pool, datacenter or value of the attribute
	Short      int        // by how many MHz, MB, cores or units
	Text       string     // a phrase that follows the node's name
}

// ObstacleKind is a kind of [Obstacle].
type ObstacleKind string

// The kinds of obstacle: those of a node's state, of what it is, and of what it holds.
const (
	ObstacleNotReady    ObstacleKind = "not-ready"
	ObstacleIneligible  ObstacleKind = "ineligible"
	ObstacleDraining    ObstacleKind = "draining"
	ObstacleMaintenance ObstacleKind = "maintenance"

	ObstaclePool       ObstacleKind = "pool"
	ObstacleDatacenter ObstacleKind = "datacenter"
	ObstacleConstraint ObstacleKind = "constraint"
	ObstacleDriver     ObstacleKind = "driver"
	ObstacleNetwork    ObstacleKind = "network"
	ObstacleVolume     ObstacleKind = "volume"
	ObstaclePinned     ObstacleKind = "pinned" // a sticky volume is on another node
	ObstacleNoDevices  ObstacleKind = "no-devices"
	ObstacleNoCustom   ObstacleKind = "no-custom"
	ObstaclePlugin     ObstacleKind = "plugin"

	ObstacleDistinct     ObstacleKind = "distinct"
	ObstacleVolumeInUse  ObstacleKind = "volume-in-use"
	ObstacleCPU          ObstacleKind = "cpu"
	ObstacleMemory       ObstacleKind = "memory"
	ObstacleDisk         ObstacleKind = "disk"
	ObstacleCores        ObstacleKind = "cores"
	ObstacleDevices      ObstacleKind = "devices"
	ObstacleCustom       ObstacleKind = "custom"
	ObstacleProcurer     ObstacleKind = "procurer"
	ObstaclePort         ObstacleKind = "port"
	ObstacleDynamicPorts ObstacleKind = "dynamic-ports"
	ObstacleMaxAllocs    ObstacleKind = "max-allocs"
	ObstacleFallback     ObstacleKind = "fallback" // what it may fall back to is still held
	ObstacleReserved     ObstacleKind = "reserved"
)

// RuleTally is the nodes that one obstacle is on. A node is counted under all that it has.
type RuleTally struct {
	Obstacle Obstacle // with the least Short of any, and no Has
	Nodes    int
	Only     int      // of those, the ones with no other obstacle
	Names    []string // of the first few
	Text     string
}

// NodeVerdict is everything that keeps one more allocation of a group off a node.
type NodeVerdict struct {
	NodeID, NodeName string
	Group            string
	Obstacles        []Obstacle // none if it would fit
	Text             string
}

// AllocExplanation says why an allocation is on its node, and why it stopped.
type AllocExplanation struct {
	ID, Name string
	Job      JobKey
	Summary  string
	Placed   []Link
	Stopped  []Link // none while it is live
}

// Link is one step in an allocation's history. Those that follow it lead back to its cause.
type Link struct {
	Kind LinkKind
	Text string
	ID   string    // of the evaluation, allocation or node, or the name of the window, if there is one
	Time time.Time // zero if it is not known
	Gone bool      // the record has been garbage-collected, so no more can be said
}

// LinkKind is a kind of [Link].
type LinkKind string

// The kinds of link.
const (
	LinkEvaluation LinkKind = "evaluation"
	LinkReplaced   LinkKind = "replaced"  // the allocation before it
	LinkSuccessor  LinkKind = "successor" // the one after it
	LinkRule       LinkKind = "rule"      // a constraint, an affinity or a spread
	LinkScore      LinkKind = "score"
	LinkEvicted    LinkKind = "evicted"
	LinkOverride   LinkKind = "override" // of its disruption budget

	// These are root causes.
	LinkJobVersion LinkKind = "job-version"
	LinkNodeLost   LinkKind = "node-lost"
	LinkReconnect  LinkKind = "reconnect"
	LinkDrain      LinkKind = "drain"
	LinkWindow     LinkKind = "window"
	LinkRebalance  LinkKind = "rebalance"
	LinkRequest    LinkKind = "request" // somebody stopped that allocation
	LinkPreempted  LinkKind = "preempted"
	LinkTaskExit   LinkKind = "task-exit"
	LinkGang       LinkKind = "gang"
	LinkOverran    LinkKind = "overran"
)
