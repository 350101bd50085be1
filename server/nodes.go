package server

import (
	"context"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// RegisterNode adds a node, which takes work from its first heartbeat on. A
// known node changes its spec, and keeps its status and eligibility.
func (s *Server) RegisterNode(ctx context.Context, auth structs.NodeAuth, spec structs.NodeSpec) (structs.Receipt, error) {
	registration, err := engine.NewRegistration(auth, spec)
	if err != nil {
		return structs.Receipt{}, err
	}
	return write(ctx, s, func(e *engine.Engine) (structs.Receipt, error) { return e.RegisterNode(registration) })
}

// Heartbeat makes a node ready, and returns the time within which it must send
// the next. It waits for the disk only if the node's status changes.
func (s *Server) Heartbeat(ctx context.Context, auth structs.NodeAuth) (ttl time.Duration, refusal error) {
	t, err := s.currentTerm()
	if err != nil {
		return 0, err
	}
	var index uint64
	if err = t.step(func(e *engine.Engine) { ttl, index, refusal = e.Heartbeat(auth) }); err == nil {
		err = t.awaitCommit(ctx, index)
	}
	if err != nil {
		return 0, err
	}
	return ttl, refusal
}

// AssignedAllocations returns a node its allocations, oldest first. It should
// run those that are live, and stop all else that it runs. It may rely on an
// allocation's Job only for its own group, as the others are not sent over the network.
func (s *Server) AssignedAllocations(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) ([]*structs.Allocation, uint64, error) {
	if _, err := s.store.Current().Authenticate(auth); err != nil {
		return nil, 0, err
	}
	return query(ctx, s, state.TopicNodeAllocations(auth.ID), wait, func(st *state.Snapshot) ([]*structs.Allocation, error) {
		if _, err := st.Authenticate(auth); err != nil { // It may have been purged during the wait.
			return nil, err
		}
		return st.NodeAllocations(auth.ID), nil
	})
}

// ReportAllocations stores what a node says of its own allocations. Reports on
// ones that have finished or are forgotten are dropped, so repeats are harmless.
func (s *Server) ReportAllocations(ctx context.Context, auth structs.NodeAuth, reports []structs.AllocReport) (structs.Receipt, error) {
	checked, err := engine.NewReports(auth, reports)
	if err != nil {
		return structs.Receipt{}, err
	}
	return write(ctx, s, func(e *engine.Engine) (structs.Receipt, error) { return e.ReportAllocations(checked) })
}

// SetNodeEligibility allows or forbids new placements on a node. What it runs stays.
func (s *Server) SetNodeEligibility(ctx context.Context, id string, eligible bool) (structs.Receipt, error) {
	return write(ctx, s, func(e *engine.Engine) (structs.Receipt, error) { return e.SetNodeEligibility(id, eligible) })
}

// PurgeNode forgets a node. Its allocations are lost, and replaced elsewhere.
func (s *Server) PurgeNode(ctx context.Context, id string) (structs.Receipt, error) {
	return write(ctx, s, func(e *engine.Engine) (structs.Receipt, error) { return e.PurgeNode(id) })
}

// DrainNode makes a node ineligible and moves its work off, or changes the
// drain under way. The receipt warns of services that have nowhere to go.
func (s *Server) DrainNode(ctx context.Context, id string, options structs.DrainOptions) (structs.Receipt, error) {
	var receipt structs.Receipt
	err := s.try(ctx, func(e *engine.Engine) (func() error, error) {
		var trial *engine.DrainTrial
		var err error
		receipt, trial, err = e.DrainNode(id, options)
		return func() error { receipt.Warnings = trial.Run(); return nil }, err
	})
	if err != nil {
		return structs.Receipt{}, err
	}
	return receipt, nil
}

// CancelDrain ends a node's drain, and may make it eligible again. What has moved stays where it is.
func (s *Server) CancelDrain(ctx context.Context, id string, eligible bool) (structs.Receipt, error) {
	return write(ctx, s, func(e *engine.Engine) (structs.Receipt, error) { return e.CancelDrain(id, eligible) })
}
