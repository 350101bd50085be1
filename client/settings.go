package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// PutNamespace creates or updates a namespace.
func (c *Client) PutNamespace(ctx context.Context, namespace structs.Namespace) (structs.Receipt, error) {
	return rpc.PutNamespace.Call(ctx, c.conn, namespace)
}

// UpdateNamespace is PutNamespace, but keeps the quota or the weight if it is not given.
func (c *Client) UpdateNamespace(ctx context.Context, update structs.NamespaceUpdate) (structs.Receipt, error) {
	return rpc.UpdateNamespace.Call(ctx, c.conn, update)
}

// DeleteNamespace deletes a namespace whose jobs are all dead, and that holds no variables or volumes.
func (c *Client) DeleteNamespace(ctx context.Context, name string) (structs.Receipt, error) {
	return rpc.DeleteNamespace.Call(ctx, c.conn, name)
}

// PutNodePool creates or updates a node pool.
func (c *Client) PutNodePool(ctx context.Context, pool structs.NodePool) (structs.Receipt, error) {
	return rpc.PutNodePool.Call(ctx, c.conn, pool)
}

// DeleteNodePool deletes a pool that has no nodes, and whose jobs are all dead.
func (c *Client) DeleteNodePool(ctx context.Context, name string) (structs.Receipt, error) {
	return rpc.DeleteNodePool.Call(ctx, c.conn, name)
}

// SetSchedulerConfig replaces the scheduler configuration.
func (c *Client) SetSchedulerConfig(ctx context.Context, config structs.SchedulerConfig, options structs.WriteOptions) (structs.Receipt, error) {
	return rpc.SetSchedulerConfig.Call(ctx, c.conn, config, options)
}

// CollectGarbage forgets at once all that has ended, and is no longer needed.
func (c *Client) CollectGarbage(ctx context.Context) (structs.Receipt, error) {
	return rpc.CollectGarbage.Call(ctx, c.conn, rpc.None{})
}

// Namespaces lists, by name, those in which the caller has any right.
func (c *Client) Namespaces(ctx context.Context, wait structs.Wait) ([]*structs.Namespace, uint64, error) {
	return rpc.Namespaces.Call(ctx, c.conn, rpc.None{}, wait)
}

// NodePools lists, by name, those that the caller may read.
func (c *Client) NodePools(ctx context.Context, wait structs.Wait) ([]*structs.NodePool, uint64, error) {
	return rpc.NodePools.Call(ctx, c.conn, rpc.None{}, wait)
}

// SchedulerConfig returns the scheduler configuration.
func (c *Client) SchedulerConfig(ctx context.Context, wait structs.Wait) (structs.SchedulerConfig, uint64, error) {
	return rpc.SchedulerConfig.Call(ctx, c.conn, rpc.None{}, wait)
}
