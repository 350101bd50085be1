package server

import (
	"cmp"
	"context"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// RegisterNode adds a node, which takes work from its first heartbeat on. A
// known node changes its spec, and keeps its status and eligibility.
func (s *Server) RegisterNode(ctx context.Context, auth structs.NodeAuth, spec structs.NodeSpec) (structs.Receipt, error) {
	registration, err := engine.NewRegistration(auth, spec)
	if err = cmp.Or(acl.CheckNodeCertificate(rpc.CallerOf(ctx).Role), err); err != nil {
		return structs.Receipt{}, err
	}
	return writeForNode(ctx, s, rpc.RegisterNode.Bind(auth, spec), func(e *engine.Engine) (structs.Receipt, error) {
		return e.RegisterNode(registration)
	})
}

// Heartbeat makes a node ready, and returns the time within which it must send
// the next. It waits for the disk only if the node's status changes.
func (s *Server) Heartbeat(ctx context.Context, auth structs.NodeAuth) (time.Duration, error) {
	return onLeader(ctx, s, rpc.Heartbeat.Bind(auth), func(t *term) (ttl time.Duration, refusal error) {
		var index uint64
		err := t.step(func(e *engine.Engine) { ttl, index, refusal = e.Heartbeat(auth) })
		if err == nil {
			err = t.awaitCommit(ctx, index)
		}
		if err != nil {
			return 0, err
		}
		return ttl, refusal
	})
}

// AssignedAllocations returns a node its allocations, oldest first. It should
// run those that are live, and stop all else that it runs. It may rely on an
// allocation's Job only for its own group, as the others are not sent over the network.
func (s *Server) AssignedAllocations(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) ([]*structs.Allocation, uint64, error) {
	return nodeQuery(ctx, s, auth, state.TopicNodeAllocations(auth.ID), wait, (*state.Snapshot).NodeAllocations)
}

// nodeQuery answers a node's question about itself.
func nodeQuery[T any](
	ctx context.Context, s *Server, auth structs.NodeAuth, topic state.Topic, wait structs.Wait, answer func(*state.Snapshot, string) T,
) (none T, _ uint64, _ error) {
	if err := s.authenticate(ctx, auth); err != nil {
		return none, 0, err
	}
	wait.Stale = true // It has just caught up.
	return query(ctx, s, topic, wait, func(st *state.Snapshot) (T, error) {
		if _, err := st.Authenticate(auth); err != nil { // It may have been purged during the wait.
			return none, err
		}
		return answer(st, auth.ID), nil
	})
}

// authenticate catches up, and checks that the node is known. A node is never
// given a stale answer, which could have it stop what it has only just started.
func (s *Server) authenticate(ctx context.Context, auth structs.NodeAuth) error {
	st, err := s.latest(ctx)
	if err == nil {
		_, err = st.Authenticate(auth)
	}
	return err
}

// ReportAllocations stores what a node says of its own allocations. Reports on
// ones that have finished or are forgotten are dropped, so repeats are harmless.
func (s *Server) ReportAllocations(ctx context.Context, auth structs.NodeAuth, reports []structs.AllocReport) (structs.Receipt, error) {
	checked, err := engine.NewReports(auth, reports)
	if err != nil {
		return structs.Receipt{}, err
	}
	return writeRepeatable(ctx, s, rpc.ReportAllocations.Bind(auth, reports), func(e *engine.Engine) (structs.Receipt, error) {
		return e.ReportAllocations(checked)
	})
}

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
