package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/structs"
)

// node is a simulated machine. It sends heartbeats, and otherwise says only
// what it is told to.
type node struct {
	auth         structs.NodeAuth
	registration *engine.Registration
	silent       bool
	syncedIndex  uint64 // of the state that SyncAll last had it act on
}

func (c *Cluster) node(id string) (*node, error) {
	if n := c.byID[id]; n != nil {
		return n, nil
	}
	return nil, structs.ErrNotFound.Withf("node %q not found", id)
}

// track returns a node, which is new if the cluster had none with that ID.
func (c *Cluster) track(id string) *node {
	if c.byID[id] == nil {
		c.byID[id] = &node{auth: authOf(id)}
		c.nodes = append(c.nodes, c.byID[id])
	}
	return c.byID[id]
}

func authOf(id string) structs.NodeAuth { return structs.NodeAuth{ID: id, Secret: "simulated"} }

// AddNode registers a node and makes it ready, or changes a known node's spec.
func (c *Cluster) AddNode(id string, spec structs.NodeSpec) error {
	registration, err := engine.NewRegistration(authOf(id), spec)
	if err == nil {
		_, err = c.engine.RegisterNode(registration)
	}
	if err != nil {
		return err
	}
	n := c.track(id)
	n.registration = registration
	c.heartbeat(n)
	c.settle()
	return nil
}

func (c *Cluster) sendHeartbeats() {
	if c.config.Heartbeat.MinTTL == never {
		return
	}
	for _, n := range c.nodes {
		c.heartbeat(n)
	}
}

// heartbeat has a node that the server has forgotten register again, as an agent does.
func (c *Cluster) heartbeat(n *node) {
	if n.silent {
		return
	}
	_, _, err := c.engine.Heartbeat(n.auth)
	if errors.Is(err, structs.ErrNotFound) {
		insist(errorOf(c.engine.RegisterNode(n.registration)))
		_, _, err = c.engine.Heartbeat(n.auth)
	}
	insist(err)
}

// SilenceTimeout is how long after its last heartbeat a node is missed.
const SilenceTimeout = 20 * time.Second

// SilenceNode has a node send one last heartbeat. It is missed [SilenceTimeout] later.
func (c *Cluster) SilenceNode(id string) error {
	n, err := c.node(id)
	if err == nil {
		c.heartbeat(n)
		n.silent = true
	}
	return err
}

// ResumeNode undoes SilenceNode. The node is not ready until it has reported on
// its unknown allocations.
func (c *Cluster) ResumeNode(id string) error {
	n, err := c.node(id)
	if err == nil {
		n.silent = false
		c.heartbeat(n)
		c.settle()
	}
	return err
}

// SetNodeEligibility allows or forbids new placements on a node.
func (c *Cluster) SetNodeEligibility(id string, eligibility structs.Eligibility) (structs.Receipt, error) {
	if err := eligibility.Validate(); err != nil {
		return structs.Receipt{}, err
	}
	return c.settled(c.engine.SetNodeEligibility(id, eligibility == structs.NodeEligible))
}

// DrainNode moves all work off a node.
func (c *Cluster) DrainNode(id string, options structs.DrainOptions) (structs.Receipt, error) {
	receipt, trial, err := c.engine.DrainNode(id, options)
	if err == nil {
		receipt.Warnings = trial.Run()
	}
	return c.settled(receipt, err)
}

// CancelDrain ends a node's drain, and may make it eligible.
func (c *Cluster) CancelDrain(id string, options structs.CancelDrainOptions) (structs.Receipt, error) {
	return c.settled(c.engine.CancelDrain(id, options.MarkEligible))
}

// PurgeNode removes a node from the cluster.
func (c *Cluster) PurgeNode(id string) (structs.Receipt, error) {
	c.nodes = slices.DeleteFunc(c.nodes, func(n *node) bool { return n.auth.ID == id })
	delete(c.byID, id)
	return c.settled(c.engine.PurgeNode(id))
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
