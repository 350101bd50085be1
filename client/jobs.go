package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// SubmitJob creates a job or a new version of it, and has it evaluated.
func (c *Client) SubmitJob(ctx context.Context, job *structs.Job, options structs.SubmitOptions) (structs.Receipt, error) {
	return rpc.SubmitJob.Call(ctx, c.conn, job, options)
}

// ValidateJob returns the warnings that submitting a job would give, or the error.
func (c *Client) ValidateJob(ctx context.Context, job *structs.Job) ([]structs.Problem, error) {
	return rpc.ValidateJob.Call(ctx, c.conn, job)
}

// PlanJob says what submitting a job would do, and changes nothing.
func (c *Client) PlanJob(ctx context.Context, job *structs.Job, options structs.SubmitOptions) (*structs.DryRun, error) {
	return rpc.PlanJob.Call(ctx, c.conn, job, options)
}

// StopJob stops all of a job's allocations.
func (c *Client) StopJob(ctx context.Context, key structs.JobKey, options structs.StopOptions) (structs.Receipt, error) {
	return rpc.StopJob.Call(ctx, c.conn, key, options)
}

// ScaleJob makes a version of a job with the count of one group changed.
func (c *Client) ScaleJob(ctx context.Context, req structs.ScaleRequest) (structs.Receipt, error) {
	return rpc.ScaleJob.Call(ctx, c.conn, req)
}

// EvaluateJob has a job evaluated as it is, and may retry its failed allocations at once.
func (c *Client) EvaluateJob(ctx context.Context, key structs.JobKey, options structs.EvaluateOptions) (structs.Receipt, error) {
	return rpc.EvaluateJob.Call(ctx, c.conn, key, options)
}

// StopAllocation stops an allocation, and has it replaced.
func (c *Client) StopAllocation(ctx context.Context, id string, options structs.StopAllocationOptions) (structs.Receipt, error) {
	return rpc.StopAllocation.Call(ctx, c.conn, id, options)
}

// RevertJob makes an earlier version of a job its next.
func (c *Client) RevertJob(ctx context.Context, req structs.RevertRequest) (structs.Receipt, error) {
	return rpc.RevertJob.Call(ctx, c.conn, req)
}

// SetJobStability says whether auto_revert may go back to a version.
func (c *Client) SetJobStability(ctx context.Context, req structs.StabilityRequest) (structs.Receipt, error) {
	return rpc.SetJobStability.Call(ctx, c.conn, req)
}

// DispatchJob starts a child of a parameterized job, which the receipt names.
func (c *Client) DispatchJob(ctx context.Context, req structs.DispatchRequest) (structs.Receipt, error) {
	return rpc.DispatchJob.Call(ctx, c.conn, req)
}

// LaunchJob starts a child of a periodic job now.
func (c *Client) LaunchJob(ctx context.Context, key structs.JobKey) (structs.Receipt, error) {
	return rpc.LaunchJob.Call(ctx, c.conn, key)
}
