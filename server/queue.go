package server

import (
	"context"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// Queue returns the jobs that wait, in order, as the leader has them.
func (s *Server) Queue(ctx context.Context) (*structs.Queue, error) {
	var list func() *structs.Queue
	queue, err := try(ctx, s, rpc.Queue.Bind(rpc.None{}), func(e *engine.Engine) (func() (*structs.Queue, error), error) {
		list = e.Queue()
		return func() (*structs.Queue, error) { return nil, nil }, nil
	})
	if err == nil && queue == nil { // This server leads. Within the trial, the sorting would hold the scheduler up.
		queue = list()
	}
	return gate.CallerOf(ctx).Queue(queue), err
}

// Rebalance moves the allocations of services that have a better place to go. It
// returns once the moves are planned, and they replace any that are yet to be made.
func (s *Server) Rebalance(ctx context.Context, req structs.RebalanceRequest) (*structs.Rebalance, error) {
	plan := func(e *engine.Engine) (func() (*structs.Rebalance, error), error) {
		trial, err := e.NewRebalanceTrial(req)
		return func() (*structs.Rebalance, error) { return trial.Run() }, err
	}
	if req.DryRun {
		return try(ctx, s, rpc.Rebalance.Bind(req), plan)
	}
	return asOneRequest(ctx, s, rpc.Rebalance.Bind(req), func(ctx context.Context, t *term) (*structs.Rebalance, error) {
		planned, _, err := runTrial(ctx, t, plan)
		return applyOnce(ctx, t, func(e *engine.Engine) (*structs.Rebalance, error) {
			if err != nil {
				return nil, err
			}
			return e.StartRebalance(req, planned), nil
		})
	})
}
