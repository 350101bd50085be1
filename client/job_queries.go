package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// Jobs returns the summary of each job in every namespace, in key order.
func (c *Client) Jobs(ctx context.Context, wait structs.Wait) ([]*structs.JobSummary, uint64, error) {
	return rpc.Jobs.Call(ctx, c.conn, rpc.None{}, wait)
}

// Job returns the current version of a job.
func (c *Client) Job(ctx context.Context, key structs.JobKey, wait structs.Wait) (*structs.Job, uint64, error) {
	return rpc.Job.Call(ctx, c.conn, key, wait)
}

// JobSummary returns a job's status, and counts its allocations.
func (c *Client) JobSummary(ctx context.Context, key structs.JobKey, wait structs.Wait) (*structs.JobSummary, uint64, error) {
	return rpc.JobSummary.Call(ctx, c.conn, key, wait)
}

// JobAllocations returns a job's allocations, oldest first.
func (c *Client) JobAllocations(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Allocation, uint64, error) {
	allocs, index, err := rpc.JobAllocations.Call(ctx, c.conn, key, wait)
	return allocs.Unpack(), index, err
}

// JobEvaluations returns a job's evaluations, oldest first.
func (c *Client) JobEvaluations(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Evaluation, uint64, error) {
	return rpc.JobEvaluations.Call(ctx, c.conn, key, wait)
}

// JobHistory returns the versions of a job that are kept, newest first.
func (c *Client) JobHistory(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]structs.JobVersion, uint64, error) {
	return rpc.JobHistory.Call(ctx, c.conn, key, wait)
}

// JobDeployments returns a job's deployments, oldest first.
func (c *Client) JobDeployments(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Deployment, uint64, error) {
	return rpc.JobDeployments.Call(ctx, c.conn, key, wait)
}

// Allocation returns an allocation.
func (c *Client) Allocation(ctx context.Context, id string, wait structs.Wait) (*structs.Allocation, uint64, error) {
	allocs, index, err := rpc.Allocation.Call(ctx, c.conn, id, wait)
	if err != nil {
		return nil, index, err
	}
	return allocs.Unpack()[0], index, nil
}

// Evaluation returns an evaluation.
func (c *Client) Evaluation(ctx context.Context, id string, wait structs.Wait) (*structs.Evaluation, uint64, error) {
	return rpc.Evaluation.Call(ctx, c.conn, id, wait)
}

// AwaitEvaluation returns an evaluation once it is no longer pending.
func (c *Client) AwaitEvaluation(ctx context.Context, id string) (*structs.Evaluation, error) {
	return rpc.AwaitEvaluation.Call(ctx, c.conn, id)
}
