// Package bench measures a real, durable server under simulated nodes and jobs.
//
// The server is a child process, so that its memory and CPU time are its own.
// Each workload ends with an untimed audit, and gives no figures if that fails.
package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// MaxScale is the largest multiple of a workload's standard size.
const MaxScale = 100

// Options says how to run a workload.
type Options struct {
	Executable string   // of drover
	Env        []string // of the server
	Parent     string   // where to make the server's folder; empty means the temporary one
	Scale      float64  // above 0, and at most MaxScale
	// Progress is called several times a second, and as each step begins and ends. Calls never overlap.
	Progress func(Progress)
}

// Workload is one thing to measure.
type Workload struct {
	Name    string
	Summary string // at scale 1

	settings string // lines of the server block of the agent's configuration
	run      func(*trial, context.Context) error
}

// Nodes that send no heartbeats stay ready, so that only one workload pays for them.
const noHeartbeats = `heartbeat_grace = "240h"` + "\n"

const eagerSnapshots = "raft_snapshot_bytes = 8388608\n"

// Workloads returns all there are.
func Workloads() []Workload {
	return []Workload{
		{"bulk", "place 200 services of 500 on 5,000 nodes, then kill and restart the server", noHeartbeats, (*trial).bulk},
		{"snapshots", "the same, with a snapshot for each 8 MiB of log", noHeartbeats + eagerSnapshots, (*trial).bulk},
		{"live", "the same jobs on nodes that report their health, until every deployment succeeds", noHeartbeats, (*trial).live},
		{"heartbeats", "keep 10,000 nodes alive on default settings, then let one fall silent", "", (*trial).heartbeats},
		{"wide", "place, deploy and update one job of 2,000 groups", noHeartbeats, (*trial).wide},
		{"tall", "place, deploy and update one group of 50,000", noHeartbeats, (*trial).tall},
		{"churn", "pass 500,000 short batch jobs through, with garbage collection on", noHeartbeats + eagerGC, (*trial).churn},
		{"refill", "free one slot at a time on 1,000 full nodes while 50,000 jobs wait", noHeartbeats, (*trial).refill},
		{"queries", "read pages, prefixes and a job's status among 1,000,000 allocations on 50,000 nodes", noHeartbeats, (*trial).queries},
		{"tasks", "start `agent -dev` and run a real task on it, and then 200 that sleep", "", (*trial).tasks},
		{"replicated", "place the jobs of bulk on one server, and then on three", noHeartbeats, (*trial).replicated},
		{"failover", "kill and pause the leader of three servers, 10 times each, and time the next write", "", (*trial).failover},
	}
}

// Run measures the workload. However it ends, it leaves no process or folder.
func (w Workload) Run(ctx context.Context, options Options) (Result, error) {
	t := &trial{Options: options, settings: w.settings, result: Result{Workload: w.Name, Scale: options.Scale}}
	if err := w.run(t, ctx); err != nil {
		return Result{}, fmt.Errorf("%s: %w", w.Name, err)
	}
	return t.result, nil
}

// trial is one run of a workload, which may take several servers in turn.
type trial struct {
	Options
	settings  string
	dev       bool // the server is a real node too, and keeps nothing
	withPeers bool // the server is the leader of several
	result    Result
}

func (t *trial) scaled(standard int) int { return max(1, int(math.Round(float64(standard)*t.Scale))) }

// onCluster runs work against a new server.
func (t *trial) onCluster(ctx context.Context, work func(*cluster) error) error {
	c, err := startCluster(ctx, t)
	if err != nil {
		return err
	}
	return errors.Join(c.explain(work(c)), c.close())
}
