package server

import (
	"context"
	"errors"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// PutNamespace creates or updates a namespace.
func (s *Server) PutNamespace(ctx context.Context, namespace structs.Namespace) (structs.Receipt, error) {
	return write(ctx, s, rpc.PutNamespace.Bind(namespace), func(e *engine.Engine) (structs.Receipt, error) {
		return e.PutNamespace(namespace)
	})
}

// UpdateNamespace is PutNamespace, but keeps the quota or the weight if it is not given.
func (s *Server) UpdateNamespace(ctx context.Context, update structs.NamespaceUpdate) (structs.Receipt, error) {
	return write(ctx, s, rpc.UpdateNamespace.Bind(update), func(e *engine.Engine) (structs.Receipt, error) {
		return e.UpdateNamespace(update)
	})
}

// DeleteNamespace deletes a namespace whose jobs are all dead, and that holds no variables or volumes.
func (s *Server) DeleteNamespace(ctx context.Context, name string) (structs.Receipt, error) {
	return write(ctx, s, rpc.DeleteNamespace.Bind(name), func(e *engine.Engine) (structs.Receipt, error) {
		return e.DeleteNamespace(name)
	})
}

// PutNodePool creates or updates a node pool.
func (s *Server) PutNodePool(ctx context.Context, pool structs.NodePool) (structs.Receipt, error) {
	return write(ctx, s, rpc.PutNodePool.Bind(pool), func(e *engine.Engine) (structs.Receipt, error) {
		return e.PutNodePool(pool)
	})
}

// DeleteNodePool deletes a pool that has no nodes, and whose jobs are all dead.
func (s *Server) DeleteNodePool(ctx context.Context, name string) (structs.Receipt, error) {
	receipt, err := write(ctx, s, rpc.DeleteNodePool.Bind(name), func(e *engine.Engine) (structs.Receipt, error) {
		return e.DeleteNodePool(name)
	})
	// The leader's refusal names a node or a job, and a right on the pool is no right to read either.
	if errors.Is(err, structs.ErrConflict) && !gate.CallerOf(ctx).Manages() {
		err = structs.ErrConflict.Withf("node pool %q has nodes or non-terminal jobs: purge or stop them first", name)
	}
	return receipt, err
}

// SetSchedulerConfig replaces the scheduler configuration. To change one setting, read it
// with [Server.SchedulerConfig], and give its ModifyIndex in the options.
func (s *Server) SetSchedulerConfig(ctx context.Context, config structs.SchedulerConfig, options structs.WriteOptions) (structs.Receipt, error) {
	return write(ctx, s, rpc.SetSchedulerConfig.Bind(config, options), func(e *engine.Engine) (structs.Receipt, error) {
		return e.SetSchedulerConfig(config, options.IfModifyIndex)
	})
}

// CollectGarbage forgets at once all that [Config.GC] would in time.
func (s *Server) CollectGarbage(ctx context.Context) (structs.Receipt, error) {
	return write(ctx, s, rpc.CollectGarbage.Bind(rpc.None{}), func(e *engine.Engine) (structs.Receipt, error) {
		return e.CollectGarbage(), nil
	})
}

// Namespaces lists, by name, those in which the caller has any right.
func (s *Server) Namespaces(ctx context.Context, wait structs.Wait) ([]*structs.Namespace, uint64, error) {
	return query(ctx, s, state.TopicCluster(), wait, func(st *state.Snapshot) ([]*structs.Namespace, error) {
		caller := gate.CallerOf(ctx)
		return chosenFrom(st.Namespaces(""), func(n *structs.Namespace) bool { return caller.SeesNamespace(n.Name) }), nil
	})
}

// NodePools lists, by name, those that the caller may read.
func (s *Server) NodePools(ctx context.Context, wait structs.Wait) ([]*structs.NodePool, uint64, error) {
	return query(ctx, s, state.TopicCluster(), wait, func(st *state.Snapshot) ([]*structs.NodePool, error) {
		caller := gate.CallerOf(ctx)
		return chosenFrom(st.NodePools(""), func(p *structs.NodePool) bool { return caller.SeesPool(p.Name) }), nil
	})
}

// SchedulerConfig returns the scheduler configuration.
func (s *Server) SchedulerConfig(ctx context.Context, wait structs.Wait) (structs.SchedulerConfig, uint64, error) {
	return query(ctx, s, state.TopicCluster(), wait, func(st *state.Snapshot) (structs.SchedulerConfig, error) {
		return st.SchedulerConfig(), nil
	})
}
