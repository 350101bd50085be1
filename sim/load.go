package sim

import (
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
