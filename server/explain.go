package server

import (
	"context"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/explain"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// ExplainJob says what a job lacks, why, and what would help. The leader works it
// out as it does a dry run, and changes nothing.
func (s *Server) ExplainJob(ctx context.Context, req structs.ExplainRequest) (*structs.Explanation, error) {
	if caller := gate.CallerOf(ctx); caller != nil { // The leader will not know who asks.
		st, _, err := s.Read(ctx, state.TopicCluster(), structs.Wait{})
		if err != nil {
			return nil, err
		}
		req.Veil = caller.Veil(st, req.Veil)
	}
	question, err := engine.NewQuestion(req)
	if err != nil {
		return nil, err
	}
	return try(ctx, s, rpc.ExplainJob.Bind(req), func(e *engine.Engine) (func() (*structs.Explanation, error), error) {
		inquiry, err := e.NewCase(question)
		return inquiry.Run, err
	})
}

// ExplainAllocation says why an allocation is on its node, and why it stopped.
func (s *Server) ExplainAllocation(ctx context.Context, id string, wait structs.Wait) (*structs.AllocExplanation, uint64, error) {
	return query(ctx, s, state.TopicAllocation(id), wait, func(st *state.Snapshot) (*structs.AllocExplanation, error) {
		alloc, err := found(st.Allocation(id), "allocation", id)
		if err != nil {
			return nil, err
		}
		return explain.Allocation(&st.View, alloc, gate.CallerOf(ctx).Veil(st, structs.Veil{})), nil
	})
}
