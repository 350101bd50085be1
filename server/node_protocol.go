package server

import (
	"cmp"
	"context"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// These are the calls that a node makes, each with the ID and secret that it registered under.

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
	return onLeader(ctx, s, rpc.Heartbeat.Bind(auth), func(ctx context.Context, t *term) (ttl time.Duration, refusal error) {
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

// AssignedVolumes returns a node its volumes and snapshots. It should do what the
// state of each calls for, and must keep the data of any that are not listed.
func (s *Server) AssignedVolumes(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) (structs.NodeVolumes, uint64, error) {
	return nodeQuery(ctx, s, auth, state.TopicNodeVolumes(auth.ID), wait, (*state.Snapshot).NodeVolumes)
}

// ReportVolume stores what a node says of one of its volumes or snapshots. An
// answer to any but the last request is dropped, so repeats are harmless.
func (s *Server) ReportVolume(ctx context.Context, auth structs.NodeAuth, report structs.VolumeReport) (structs.Receipt, error) {
	return writeRepeatable(ctx, s, rpc.ReportVolume.Bind(auth, report), func(e *engine.Engine) (structs.Receipt, error) {
		return e.ReportVolume(auth, report)
	})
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

// JudgeAgentRequest tells a node whether to answer a request that came to it directly:
// nil means yes. With request.Hold it blocks while the answer stays yes, for up to 5 minutes,
// so that the node learns when a stream's token is revoked.
func (s *Server) JudgeAgentRequest(ctx context.Context, auth structs.NodeAuth, request structs.AgentRequest) error {
	if err := s.needACL(); err != nil {
		return err
	}
	if err := s.authenticate(ctx, auth); err != nil {
		return err
	}
	held, cancel := context.WithTimeout(ctx, defaultWait)
	defer cancel()
	admitted, err := s.gate.Admit(held, gate.Request{Secret: request.Token, Rule: acl.OnAgent(request), Reads: true, Stale: true})
	if err != nil || !request.Hold {
		return err
	}
	if <-admitted.Done(); held.Err() != nil {
		return ctx.Err()
	}
	return context.Cause(admitted)
}
