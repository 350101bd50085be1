// Package sim runs drover's real engine on one goroutine, with a virtual clock
// and simulated nodes. A test can submit jobs, fail their tasks and let hours
// pass without sleeping, and the same seed always gives the same result.
//
// Drive a [Cluster] through its methods, or through the script language of a
// [Player].
package sim

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/state"
)

// Config describes a simulated cluster. The zero value is a good one.
type Config struct {
	Seed  uint64
	Start time.Time // the default is the start of 2030, UTC
	Trace io.Writer // receives each decision as a line
}

// Cluster is a server and its nodes. Each call returns when the engine has
// done all that the call caused, unless the scheduler is held. Time passes only
// in Advance.
//
// It is not safe for concurrent use.
type Cluster struct {
	config engine.Config
	engine *engine.Engine
	store  *state.Store
	now    time.Time
	nodes  []*node

	held bool
	task *engine.Task // has run, and waits to be verified

	observers []func(before, after *state.Snapshot)
}

// New returns a cluster with no nodes.
func New(config Config) *Cluster {
	c := &Cluster{
		config: engine.Config{IDs: ids.Seeded(config.Seed, 0)},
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
	if c.task != nil {
		c.task = c.engine.Finish(c.task)
		c.commit()
	}
	if c.task == nil {
		c.task = c.engine.NextTask()
	}
	if c.task != nil {
		c.task.Run()
	}
}

// maxSteps is far more than any change takes to settle.
const maxSteps = 100_000

func (c *Cluster) settle() {
	for range maxSteps {
		c.commit()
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

// commit has the store decode and apply each entry, as a follower would.
func (c *Cluster) commit() {
	for batch := c.engine.NextBatch(); batch != nil; batch = c.engine.NextBatch() {
		before := c.State()
		must(c.store.Commit(batch.Entry))
		for _, observe := range c.observers {
			observe(before, c.State())
		}
	}
}

// ChangeLeader forgets all but the committed state, as a restart does.
func (c *Cluster) ChangeLeader() {
	c.engine, c.task = engine.New(c.config, c.State(), c.now), nil
	c.settle()
}

// RestoreSnapshot is ChangeLeader by way of a saved snapshot.
func (c *Cluster) RestoreSnapshot() {
	var saved bytes.Buffer
	must(c.State().Save(&saved))
	restored, err := state.Load(&saved)
	must(err)
	c.store.Replace(restored)
	c.ChangeLeader()
}

// must is for errors that only a fault in drover itself can cause.
func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("sim: %v", err))
	}
}
