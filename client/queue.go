package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// Queue returns the jobs that wait, in order.
func (c *Client) Queue(ctx context.Context) (*structs.Queue, error) {
	return rpc.Queue.Call(ctx, c.conn, rpc.None{})
}

// Rebalance moves the allocations of services that have a better place to go.
func (c *Client) Rebalance(ctx context.Context, req structs.RebalanceRequest) (*structs.Rebalance, error) {
	return rpc.Rebalance.Call(ctx, c.conn, req)
}
