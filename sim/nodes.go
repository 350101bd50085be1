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

// SilenceNode has a node send one last heartbeat.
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
func (c *Cluster) SetNodeEligibility(id string, eligible bool) (structs.Receipt, error) {
	return c.settled(c.engine.SetNodeEligibility(id, eligible))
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
func (c *Cluster) CancelDrain(id string, eligible bool) (structs.Receipt, error) {
	return c.settled(c.engine.CancelDrain(id, eligible))
}

// PurgeNode removes a node from the cluster.
func (c *Cluster) PurgeNode(id string) (structs.Receipt, error) {
	c.nodes = slices.DeleteFunc(c.nodes, func(n *node) bool { return n.auth.ID == id })
	delete(c.byID, id)
	return c.settled(c.engine.PurgeNode(id))
}

// Report has the allocations' nodes send reports, all before the scheduler reacts.
func (c *Cluster) Report(reports ...structs.AllocReport) error {
	defer c.settle()
	seen := map[string]bool{}
	for _, report := range reports {
		if seen[report.ID] { // Observers see what the earlier one did.
			c.commit(nil)
		}
		seen[report.ID] = true
		alloc := c.State().Allocation(report.ID)
		if alloc == nil {
			continue
		}
		checked, err := engine.NewReports(authOf(alloc.NodeID), []structs.AllocReport{report})
		if err == nil {
			_, err = c.engine.ReportAllocations(checked)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Sync has every node that is not silent behave: what should stop completes,
// and what should run is running and, unless it runs once, healthy. It reports
// whether any node had something to say.
func (c *Cluster) Sync() bool {
	reports := behave(c.reachable())
	insist(c.Report(reports...))
	return reports != nil
}

func behave(allocs []*structs.Allocation) (reports []structs.AllocReport) {
	for _, alloc := range allocs {
		report := structs.AllocReport{ID: alloc.ID, Status: structs.ClientRunning}
		switch {
		case !alloc.Live():
			report.Status = structs.ClientComplete
		case !alloc.Job.Type.RunsOnce() && alloc.Health == structs.HealthUnset:
			if report.Health = structs.Healthy; alloc.Fallback != nil {
				report.Fallback = &structs.FallbackStatus{Verdict: structs.FallbackReady, RunningVersion: alloc.Job.Version}
			}
		case alloc.Client == structs.ClientRunning:
			continue
		}
		reports = append(reports, report)
	}
	return reports
}

// reachable returns the unfinished allocations on nodes that are not silent, oldest first.
func (c *Cluster) reachable() (allocs []*structs.Allocation) {
	for _, alloc := range c.State().Allocations("", 0) {
		if n, _ := c.node(alloc.NodeID); n != nil && !n.silent && !alloc.Finished() {
			allocs = append(allocs, alloc)
		}
	}
	return allocs
}
