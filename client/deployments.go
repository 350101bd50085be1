package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// PromoteDeployment lets a deployment's groups roll on past their canaries.
func (c *Client) PromoteDeployment(ctx context.Context, id string, options structs.PromoteOptions) (structs.Receipt, error) {
	return rpc.PromoteDeployment.Call(ctx, c.conn, id, options)
}

// PauseDeployment pauses a deployment.
func (c *Client) PauseDeployment(ctx context.Context, id string) (structs.Receipt, error) {
	return rpc.PauseDeployment.Call(ctx, c.conn, id)
}

// ResumeDeployment lets a paused deployment go on.
func (c *Client) ResumeDeployment(ctx context.Context, id string) (structs.Receipt, error) {
	return rpc.ResumeDeployment.Call(ctx, c.conn, id)
}

// FailDeployment ends a deployment, and with auto_revert restores the latest stable version.
func (c *Client) FailDeployment(ctx context.Context, id string) (structs.Receipt, error) {
	return rpc.FailDeployment.Call(ctx, c.conn, id)
}

// SetAllocationHealth judges members of a deployment in place of their nodes.
func (c *Client) SetAllocationHealth(ctx context.Context, id string, verdicts structs.HealthVerdicts) (structs.Receipt, error) {
	return rpc.SetAllocationHealth.Call(ctx, c.conn, id, verdicts)
}

// Deployment returns a deployment.
func (c *Client) Deployment(ctx context.Context, id string, wait structs.Wait) (*structs.Deployment, uint64, error) {
	return rpc.Deployment.Call(ctx, c.conn, id, wait)
}
