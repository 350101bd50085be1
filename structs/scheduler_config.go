package structs

import (
	"cmp"
	"time"
)

// Algorithm says which node is preferred, other things being equal.
type Algorithm string

// The algorithms.
const (
	AlgorithmBinpack Algorithm = "binpack" // the fullest
	AlgorithmSpread  Algorithm = "spread"  // the emptiest
)

// SchedulerConfig tunes placement for the whole cluster.
type SchedulerConfig struct {
	Algorithm              Algorithm  // empty means AlgorithmBinpack
	MemoryOversubscription bool       // honour the tasks' MemoryMaxMB
	RejectJobs             bool       // refuse to submit or scale jobs
	PauseEvals             bool       // leave evaluations queued
	Preemption             Preemption // a new cluster has it for system jobs only
	// ReserveAfter is how long the first job in the queue waits before freed room is
	// kept for it. 0 means 10 minutes, and below 0 never.
	ReserveAfter time.Duration
	ModifyIndex  uint64 // of the last change to it
}

// Preemption says which types of job may evict work of lower priority.
type Preemption struct {
	System, Sysbatch, Service, Batch bool // by [JobType]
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

// defaultReserveAfter is how long a job waits before it reserves room, unless the scheduler configuration says otherwise.
const defaultReserveAfter = 10 * time.Minute

// ReserveDelay returns ReserveAfter with its default, and whether jobs reserve room at all.
func (c SchedulerConfig) ReserveDelay() (time.Duration, bool) {
	return cmp.Or(c.ReserveAfter, defaultReserveAfter), c.ReserveAfter >= 0
}
