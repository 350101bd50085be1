package server

import (
	"context"
	"slices"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// SetNodeEligibility allows or forbids new placements on a node. What it runs stays.
func (s *Server) SetNodeEligibility(ctx context.Context, id string, eligibility structs.Eligibility) (structs.Receipt, error) {
	if err := eligibility.Validate(); err != nil {
		return structs.Receipt{}, err
	}
	return write(ctx, s, rpc.SetNodeEligibility.Bind(id, eligibility), func(e *engine.Engine) (structs.Receipt, error) {
		return e.SetNodeEligibility(id, eligibility == structs.NodeEligible)
	})
}

// PurgeNode forgets a node. Its allocations are lost, and replaced elsewhere.
func (s *Server) PurgeNode(ctx context.Context, id string) (structs.Receipt, error) {
	return write(ctx, s, rpc.PurgeNode.Bind(id), func(e *engine.Engine) (structs.Receipt, error) {
		return e.PurgeNode(id)
	})
}

// DrainNode makes a node ineligible and moves its work off, or changes the
// drain under way. The receipt warns of services that have nowhere to go.
func (s *Server) DrainNode(ctx context.Context, id string, options structs.DrainOptions) (structs.Receipt, error) {
	return try(ctx, s, rpc.DrainNode.Bind(id, options), func(e *engine.Engine) (func() (structs.Receipt, error), error) {
		receipt, trial, err := e.DrainNode(id, options)
		return func() (structs.Receipt, error) {
			receipt.Warnings = trial.Run()
			return receipt, nil
		}, err
	})
}

// CancelDrain ends a node's drain, and may make it eligible again. What has moved stays where it is.
func (s *Server) CancelDrain(ctx context.Context, id string, options structs.CancelDrainOptions) (structs.Receipt, error) {
	return write(ctx, s, rpc.CancelDrain.Bind(id, options), func(e *engine.Engine) (structs.Receipt, error) {
		return e.CancelDrain(id, options.MarkEligible)
	})
}

// Node returns a node.
func (s *Server) Node(ctx context.Context, id string, wait structs.Wait) (*structs.Node, uint64, error) {
	return query(ctx, s, state.TopicNode(id), wait, func(st *state.Snapshot) (*structs.Node, error) {
		return found(st.Node(id), "node", id)
	})
}

// Nodes returns every node, in ID order.
func (s *Server) Nodes(ctx context.Context, wait structs.Wait) ([]*structs.Node, uint64, error) {
	return query(ctx, s, state.TopicNodes(), wait, func(st *state.Snapshot) ([]*structs.Node, error) {
		return slices.Collect(st.Nodes("")), nil
	})
}
