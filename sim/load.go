package sim

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// never is longer than any simulation.
const never = 100 * 365 * 24 * time.Hour

// Load returns a cluster that goes on from a state, as a new leader would at
// config.Start. Its nodes are simulated, and those that were down or disconnected are silent.
//
// So that time changes as little as it can, this cluster launches no periodic job, collects
// garbage only when told to, and times no heartbeats: a node is missed only by [Cluster.LoseNode].
func Load(config Config, from *state.Snapshot) *Cluster {
	c := New(config)
	c.leads = true
	c.config.IDs = ids.Seeded(config.Seed, from.Index()) // The state may have come from the same seed.
	c.config.NoLaunches, c.config.GC.Interval, c.config.Heartbeat.MinTTL = true, never, never
	c.store.Replace(from.WithNodeSecret(authOf("").Secret))
	c.engine = engine.New(c.config, c.State(), c.now)
	for known := range from.Nodes("") {
		n := c.track(known.ID)
		n.silent = known.Status == structs.NodeDown || known.Status == structs.NodeDisconnected
		n.registration, _ = engine.NewRegistration(n.auth, known.NodeSpec) // It was valid when it was stored.
		c.heartbeat(n)
	}
	c.settle()
	return c
}

// LoseNode is SilenceNode, with the node missed at once.
func (c *Cluster) LoseNode(id string) error {
	n, err := c.node(id)
	if err != nil {
		return err
	}
	defer c.settle()
	n.silent = true
	return c.engine.MissNode(id)
}

// maxSyncRounds is enough to replace the largest job one allocation at a time.
const maxSyncRounds = 250_000

// SyncAll repeats Sync until no node has anything to say, which sees rollouts and
// drains through as far as they go without time passing.
func (c *Cluster) SyncAll(ctx context.Context) error {
	for range maxSyncRounds {
		if err := ctx.Err(); err != nil || !c.syncChanged() {
			return err
		}
	}
	return errors.New("the cluster does not come to rest")
}

// syncChanged is Sync, at a cost that does not grow with the allocations that are at rest.
func (c *Cluster) syncChanged() (spoke bool) {
	s := c.State()
	for _, n := range c.nodes {
		if n.silent || s.IndexOf(state.TopicNodeAllocations(n.auth.ID)) <= n.syncedIndex {
			continue
		}
		n.syncedIndex = s.Index()
		if reports := behave(slices.DeleteFunc(s.NodeAllocations(n.auth.ID), (*structs.Allocation).Finished)); reports != nil {
			checked, err := engine.NewReports(n.auth, reports)
			insist(err)
			insist(errorOf(c.engine.ReportAllocations(checked)))
			spoke = true
		}
	}
	c.settle()
	return spoke
}
