package engine

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/heartbeat"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// A node that falls silent is disconnected if any of its allocations waits for
// it, and otherwise down. A disconnected node is initializing from when it is
// heard again until it has accounted for those, and down once all are lost.

// Heartbeat notes that a node is there, and returns how soon it must be heard from
// again. The answer rests on the state only up to the index returned with it.
func (e *Engine) Heartbeat(auth structs.NodeAuth) (ttl time.Duration, index uint64, err error) {
	node, err := e.state.Authenticate(auth)
	if err != nil {
		return 0, e.Index(), err
	}
	index = node.ModifyIndex
	if node.Status != structs.NodeReady {
		status := structs.NodeReady
		if e.hasUnknown(node.ID) {
			status = structs.NodeInitializing
		}
		if status != node.Status {
			index = e.setNodeState(node, status, node.Ineligible).Index
		}
	}
	return e.heartbeats.Heard(e.clock, node.ID), index, nil
}

func (e *Engine) hasUnknown(nodeID string) bool {
	return slices.ContainsFunc(e.state.NodeAllocations(nodeID), func(a *structs.Allocation) bool { return a.Client == structs.ClientUnknown })
}

// inTouch reports whether a node's heartbeats are being timed.
func inTouch(node *structs.Node) bool {
	return node.Status == structs.NodeReady || node.Status == structs.NodeInitializing
}

func (e *Engine) markSilent(id string) {
	node := e.state.Node(id)
	waiting := slices.DeleteFunc(e.state.NodeAllocations(id), func(a *structs.Allocation) bool { return !waitsForNode(a) })
	status := structs.NodeDown
	if len(waiting) > 0 || e.hasUnknown(id) {
		status = structs.NodeDisconnected
	}
	e.config.Logger.Warn("node missed its heartbeat", "node", id, "name", node.Name, "status", status)
	e.setNodeState(node, status, node.Ineligible, state.MarkUnknown{IDs: idsOf(waiting)})
}

// waitsForNode reports whether an allocation becomes unknown as its node falls
// silent. One that has yet to start is not worth waiting for, unless it must
// never run twice.
func waitsForNode(alloc *structs.Allocation) bool {
	if !alloc.Live() || alloc.Client == structs.ClientUnknown {
		return false
	}
	policy := alloc.DisconnectPolicy()
	return policy.LostAfter > 0 && (policy.NoReplace || !alloc.StartTime.IsZero())
}

// stepConnection ends a disconnection once nothing on the node is unknown.
func (e *Engine) stepConnection(id string) {
	switch node := e.state.Node(id); {
	case node == nil || node.Status == structs.NodeReady || node.Status == structs.NodeDown || e.hasUnknown(id):
	case node.Status == structs.NodeDisconnected:
		e.setNodeState(node, structs.NodeDown, node.Ineligible)
	default:
		e.setNodeState(node, structs.NodeReady, node.Ineligible)
	}
}

// Heartbeats counts the heartbeats that have come, registrations among them, and those that were missed.
func (e *Engine) Heartbeats() heartbeat.Stats { return e.heartbeats.Stats() }

// HeartbeatGrace returns how late a node's heartbeat may be.
func (e *Engine) HeartbeatGrace() time.Duration { return e.heartbeats.Grace() }

// ExcuseStall tells the engine that its driver has not run for a time, so that
// no node's silence during it is held against the node.
func (e *Engine) ExcuseStall(length time.Duration) {
	e.config.Logger.Warn("this server was stalled; nodes have that much longer for their heartbeats", "for", length.Round(time.Millisecond))
	e.heartbeats.Excuse(length)
}

// MissNode acts now as the end of a node's last heartbeat would. It does
// nothing to one that is already down or disconnected.
func (e *Engine) MissNode(id string) error {
	node, err := e.node(id)
	if err == nil && inTouch(node) {
		e.heartbeats.Forget(id)
		e.markSilent(id)
	}
	return err
}
