package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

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

// Node returns a node.
func (c *Client) Node(ctx context.Context, id string, wait structs.Wait) (*structs.Node, uint64, error) {
	return rpc.Node.Call(ctx, c.conn, id, wait)
}

// Nodes returns every node, in ID order.
func (c *Client) Nodes(ctx context.Context, wait structs.Wait) ([]*structs.Node, uint64, error) {
	return rpc.Nodes.Call(ctx, c.conn, rpc.None{}, wait)
}
