package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// ExplainJob says what a job lacks, why, and what would help.
func (c *Client) ExplainJob(ctx context.Context, req structs.ExplainRequest) (*structs.Explanation, error) {
	return rpc.ExplainJob.Call(ctx, c.conn, req)
}

// ExplainAllocation says why an allocation is on its node, and why it stopped.
func (c *Client) ExplainAllocation(ctx context.Context, id string, wait structs.Wait) (*structs.AllocExplanation, uint64, error) {
	return rpc.ExplainAllocation.Call(ctx, c.conn, id, wait)
}
