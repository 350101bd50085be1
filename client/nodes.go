package client

import (
	"context"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// RegisterNode adds a node, or changes its spec.
func (c *Client) RegisterNode(ctx context.Context, auth structs.NodeAuth, spec structs.NodeSpec) (structs.Receipt, error) {
	return rpc.RegisterNode.Call(ctx, c.conn, auth, spec)
}

// Heartbeat makes a node ready, and returns the time within which it must send the next.
func (c *Client) Heartbeat(ctx context.Context, auth structs.NodeAuth) (time.Duration, error) {
	return rpc.Heartbeat.Call(ctx, c.conn, auth)
}

// AssignedAllocations returns a node its allocations, oldest first. The job of
// each has only that allocation's group.
//
// When wait.After is the index of the node's last answer, only the changes are
// fetched, and the two answers share the rest. So treat the records as read-only.
func (c *Client) AssignedAllocations(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) ([]*structs.Allocation, uint64, error) {
	var last assignment
	if kept, found := c.assignments.LoadAndDelete(auth.ID); found && kept.(assignment).index == wait.After {
		last = kept.(assignment)
	}
	for {
		changes, index, err := rpc.AssignedAllocations.Call(ctx, c.conn, rpc.AssignedRequest{Auth: auth, Have: last.index}, wait)
		if err != nil {
			return nil, index, err
		}
		allocs, ok := changes.Apply(last.allocs)
		if ok {
			c.assignments.Store(auth.ID, assignment{index, allocs})
			return slices.Clone(allocs), index, nil
		}
		if last.index == 0 {
			return nil, index, structs.ErrUnavailable.Withf("the server sent an incomplete list of allocations")
		}
		last, wait = assignment{}, structs.Wait{}
	}
}

// assignment is the last list that a node was given.
type assignment struct {
	index  uint64
	allocs []*structs.Allocation
}

// ReportAllocations stores what a node says of its own allocations.
func (c *Client) ReportAllocations(ctx context.Context, auth structs.NodeAuth, reports []structs.AllocReport) (structs.Receipt, error) {
	return rpc.ReportAllocations.Call(ctx, c.conn, auth, reports)
}

// SetNodeEligibility allows or forbids new placements on a node.
func (c *Client) SetNodeEligibility(ctx context.Context, id string, eligibility structs.Eligibility) (structs.Receipt, error) {
	return rpc.SetNodeEligibility.Call(ctx, c.conn, id, eligibility)
}

// PurgeNode forgets a node, whose allocations are then lost.
func (c *Client) PurgeNode(ctx context.Context, id string) (structs.Receipt, error) {
	return rpc.PurgeNode.Call(ctx, c.conn, id)
}

// DrainNode makes a node ineligible and moves its work off, or changes the drain under way.
func (c *Client) DrainNode(ctx context.Context, id string, options structs.DrainOptions) (structs.Receipt, error) {
	return rpc.DrainNode.Call(ctx, c.conn, id, options)
}

// CancelDrain ends a node's drain, and may make it eligible again.
func (c *Client) CancelDrain(ctx context.Context, id string, options structs.CancelDrainOptions) (structs.Receipt, error) {
	return rpc.CancelDrain.Call(ctx, c.conn, id, options)
}
