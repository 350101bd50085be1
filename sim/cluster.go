// Package sim runs drover's real engine on one goroutine, with a virtual clock
// and simulated nodes. A test can submit jobs, fail their tasks and let hours
// pass without sleeping, and the same seed always gives the same result.
//
// Drive a [Cluster] through its methods, or through the script language of a
// [Player]. [Replay] and [Fuzz] play scripts while checking the engine's invariants.
package sim

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/sim/internal/check"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Config describes a simulated cluster. The zero value is a good one.
type Config struct {
	Seed  uint64    // for the IDs of records
	Start time.Time // the default is the start of 2030, UTC
	Trace io.Writer // receives each decision as a line

	// Region is the cluster's name in job files. The default is "global".
	Region string

	// Plugins are as for a server, and must pass [scheduler.ValidatePlugins].
	Plugins []scheduler.Plugin
}

// Cluster is a server and its nodes. Its requests, such as [Cluster.SubmitJob],
// are those of package server, which documents them in full.
//
//  1. Each call returns when the engine has done all that the call caused, unless
//     the scheduler is held; see [Cluster.Hold].
//  2. Time passes only in [Cluster.Advance].
//  3. A node sends heartbeats, and otherwise says only what it is told to: its
//     allocations stay pending until [Cluster.Sync] or [Cluster.Report].
//  4. Every write is encoded as a log entry and committed, as on a server.
//
// It is not safe for concurrent use.
type Cluster struct {
	config engine.Config
	engine *engine.Engine
	store  *state.Store
	now    time.Time
	nodes  []*node
	byID   map[string]*node

	held bool
	task *task // has run, and waits to be verified

	leads bool // the store adopts the engine's state, where a follower decodes each entry

	observers []func(check.Commit)
}

// task is the engine's, with what its scheduler saw.
type task struct {
	*engine.Task
	basis     *state.Snapshot
	plannedAt time.Time
	reserved  *structs.Reservation
	retried   bool
}

// New returns a cluster with no nodes. It panics if the plug-ins are not valid.
func New(config Config) *Cluster {
	insist(scheduler.ValidatePlugins(config.Plugins))
	c := &Cluster{
		config: engine.Config{IDs: ids.Seeded(config.Seed, 0), Plugins: config.Plugins, Region: config.Region},
		byID:   map[string]*node{},
		store:  state.NewStore(),
		now:    cmp.Or(config.Start, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)),
	}
	if config.Trace != nil {
		c.observers = append(c.observers, tracer{config.Trace, c}.commit)
	}
	c.engine = engine.New(c.config, c.State(), c.now)
	return c
}

// State returns the committed state.
func (c *Cluster) State() *state.Snapshot { return c.store.Current() }

// Now returns the virtual time.
func (c *Cluster) Now() time.Time { return c.now }

// Advance lets time pass. Nodes that are not silent send their heartbeats.
func (c *Cluster) Advance(d time.Duration) {
	for end := c.now.Add(d); c.now.Before(end); {
		next := c.engine.NextTick()
		if next.IsZero() || next.After(end) {
			next = end
		}
		if next.After(c.now) {
			c.now = next
		}
		c.engine.SetTime(c.now)
		c.sendHeartbeats()
		c.settle()
	}
}

// Hold stops the scheduler, so that evaluations queue up until Release.
func (c *Cluster) Hold() { c.held = true }

// Release undoes Hold.
func (c *Cluster) Release() {
	c.held = false
	c.settle()
}

// Step takes a held scheduler half a turn further: it verifies the plan that it
// made, if any, and makes the next. What changes between two steps is news to
// that plan, and may conflict with it.
func (c *Cluster) Step() {
	next := c.finish()
	if next == nil {
		next = &task{Task: c.engine.NextTask()}
	}
	if next.Task != nil {
		next.basis, next.plannedAt, next.reserved, c.task = c.State(), c.now, c.engine.Reservation(), next
		next.Run()
		if c.config.Plugins == nil { // A plug-in may panic, and the engine deals with that.
			insist(next.Err())
		}
	}
}

// finish verifies the plan that waits, if any, and returns the next attempt if it needs one.
func (c *Cluster) finish() *task {
	t := c.task
	if t == nil {
		return nil
	}
	c.task, t.Task = nil, c.engine.Finish(t.Task)
	c.commit(t)
	if t.Task == nil {
		return nil
	}
	t.retried = true
	return t
}

// settle runs the engine until it has nothing to do at the present time.
func (c *Cluster) settle() {
	// Each change so far could have left an evaluation to run, and this is far more.
	for range 1000 + 10*c.engine.Index() {
		c.commit(nil)
		switch next := c.engine.NextTick(); {
		case !next.IsZero() && !next.After(c.now):
			c.engine.Tick()
		case !c.held && (c.task != nil || c.engine.HasTask()):
			c.Step()
		default:
			return
		}
	}
	panic("sim: the engine does not come to rest")
}

// commit applies what the engine has accepted, which is a task's plan unless that is nil.
func (c *Cluster) commit(planned *task) {
	for batch := c.engine.NextBatch(); batch != nil; batch = c.engine.NextBatch() {
		c.apply(batch, planned)
	}
}

func (c *Cluster) apply(batch *state.Batch, planned *task) {
	commit := check.Commit{Before: c.State(), Basis: c.State(), Now: c.now, PlannedAt: c.now}
	if planned != nil {
		commit.Basis, commit.PlannedAt, commit.Reserved, commit.Retried = planned.basis, planned.plannedAt, planned.reserved, planned.retried
	}
	if c.leads {
		c.store.Expect(batch)
	}
	insist(c.store.Commit(batch.Entry))
	commit.After = c.State()
	for _, observe := range c.observers {
		observe(commit)
	}
}

// atRest reports whether the engine has been free to do all that is due.
func (c *Cluster) atRest() bool {
	return !c.held && !c.State().SchedulerConfig().PauseEvals && !c.engine.ReviewPostponed()
}

// ChangeLeader rebuilds the engine from the committed state, as a restart or an election does.
func (c *Cluster) ChangeLeader() {
	c.engine, c.task = engine.New(c.config, c.State(), c.now), nil
	c.settle()
}

// RestoreSnapshot saves the state, loads it again, and then changes leader.
func (c *Cluster) RestoreSnapshot() {
	restored, err := state.Load(c.save())
	insist(err)
	c.store.Replace(restored)
	c.ChangeLeader()
}

func (c *Cluster) save() *bytes.Buffer {
	var saved bytes.Buffer
	insist(c.State().Save(&saved))
	return &saved
}

// insist is for errors that only a fault in drover itself can cause.
func insist(err error) {
	if err != nil {
		panic(fmt.Sprintf("sim: %v", err))
	}
}

// settled lets the engine finish what a request caused.
func (c *Cluster) settled(receipt structs.Receipt, err error) (structs.Receipt, error) {
	c.settle()
	return receipt, err
}
