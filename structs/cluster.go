package structs

import "time"

// The namespace and the node pools that always exist.
const (
	DefaultNamespace = "default"
	DefaultNodePool  = "default"
	AllNodePools     = "all" // for jobs that may run in any pool
)

// Namespace holds jobs whose IDs are distinct.
type Namespace struct {
	Name        string
	Description string
	Meta        map[string]string
	Quota       Quota
	Weight      int // of its share of a full cluster; 0 means 1
	CreateIndex uint64
	ModifyIndex uint64
}

// NamespaceUpdate is a namespace whose Quota and Weight, if nil, stay as they are.
type NamespaceUpdate struct {
	Name        string
	Description string
	Meta        map[string]string
	Quota       *Quota
	Weight      *int
}

// NodePool is a set of nodes that only the jobs naming it may use. A node that
// names a new pool creates it.
type NodePool struct {
	Name        string
	Description string
	Meta        map[string]string
	Algorithm   Algorithm // empty means the cluster's
	// MemoryOversubscription, unless nil, overrides the cluster's setting.
	MemoryOversubscription *bool
	CreateIndex            uint64
	ModifyIndex            uint64
}

// Algorithm says which node is preferred, other things being equal.
type Algorithm string

// The algorithms.
const (
	AlgorithmBinpack Algorithm = "binpack" // the fullest
	AlgorithmSpread  Algorithm = "spread"  // the emptiest
)

// SchedulerConfig tunes placement for the whole cluster.
type SchedulerConfig struct {
	Algorithm              Algorithm
	MemoryOversubscription bool // honour the tasks' MemoryMaxMB
	RejectJobs             bool // refuse to submit or scale jobs
	PauseEvals             bool // leave evaluations queued
	Preemption             Preemption
	// ReserveAfter is how long the first job in the queue waits before freed room is
	// kept for it. 0 means DefaultReserveAfter, and below 0 never.
	ReserveAfter time.Duration
	ModifyIndex  uint64
}

// Preemption says which types of job may evict work of lower priority.
type Preemption struct {
	System, Sysbatch, Service, Batch bool
}

// DefaultSchedulerConfig returns the configuration of a new cluster.
func DefaultSchedulerConfig() SchedulerConfig {
	return SchedulerConfig{Algorithm: AlgorithmBinpack, Preemption: Preemption{System: true}}
}

// In returns the configuration with a pool's overrides applied.
func (c SchedulerConfig) In(pool *NodePool) SchedulerConfig {
	if pool == nil {
		return c
	}
	if pool.Algorithm != "" {
		c.Algorithm = pool.Algorithm
	}
	if pool.MemoryOversubscription != nil {
		c.MemoryOversubscription = *pool.MemoryOversubscription
	}
	return c
}

// Copy returns a deep copy.
func (n *Namespace) Copy() *Namespace { return deepCopy(n) }

// Copy returns a deep copy.
func (p *NodePool) Copy() *NodePool { return deepCopy(p) }

// GCConfig says how long records are kept after they have ended. A zero field
// means its default.
type GCConfig struct {
	JobAge        time.Duration // of a stopped job, or finished batch work; 4 hours
	EvalAge       time.Duration // of an evaluation or an allocation; 1 hour
	DeploymentAge time.Duration // 1 hour
	NodeAge       time.Duration // of a node that is down; 24 hours
	Interval      time.Duration // between collections; 5 minutes, or JobAge or EvalAge if less
}
