package server

import (
	"context"
	"errors"
	"time"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// Leader returns the RPC address of the server that this one takes to lead, or "".
// A server that listens on nothing goes by its ID.
func (s *Server) Leader() string {
	leader := s.replica.Leadership()
	if leader.ID == "" || s.closing.Err() != nil || s.replica.Lone() && !s.Leads() {
		return ""
	}
	return s.replica.AddressOf(leader)
}

// LastContact returns how long ago this server heard from a leader, which bounds
// how stale its state may be. It is 0 for the leader.
func (s *Server) LastContact() time.Duration { return s.replica.LastContact() }

// AwaitLeader returns once the cluster has a leader, and this server has caught up with it.
func (s *Server) AwaitLeader(ctx context.Context) error {
	for {
		if err := s.catchUp(ctx); !rpc.IsElsewhere(err) || s.closing.Err() != nil {
			return err
		}
		backoff.Sleep(ctx, retryPause)
	}
}

// Members returns the cluster's servers as the leader knows them or, for a stale read,
// as this one does. Only the leader knows their health.
func (s *Server) Members(ctx context.Context, options structs.ReadOptions) (structs.Membership, error) {
	if options.Stale || s.replica.Lone() {
		return s.replica.Members(), nil
	}
	return onLeader(ctx, s, rpc.Members.Bind(options), func(context.Context, *term) (structs.Membership, error) {
		return s.replica.Members(), nil
	})
}

// Join introduces this server to others, by their RPC addresses, and returns how many
// answered. Whichever belong to no cluster yet are then added to that of the rest.
func (s *Server) Join(ctx context.Context, addresses []string) (int, error) {
	if err := checkAddresses(addresses); err != nil {
		return 0, err
	}
	return s.replica.Join(ctx, addresses)
}

// Leave takes this server out of its cluster, which then needs fewer for a quorum.
// Close it afterwards. If it is started again, it joins again.
func (s *Server) Leave(ctx context.Context) error {
	if s.replica.Lone() {
		return nil
	}
	stay := s.replica.BeginLeaving()
	s.replica.StepDown()
	err := s.RemoveServer(ctx, s.ID())
	if errors.Is(err, structs.ErrNotFound) {
		return nil
	} else if err != nil {
		stay()
	}
	return err
}

// RemoveServer takes a server that has stopped for good out of the cluster. It goes
// by its ID, address or name. One that still runs is refused, as it would join again.
func (s *Server) RemoveServer(ctx context.Context, server string) error {
	_, err := onLeader(ctx, s, rpc.RemoveServer.Bind(server), func(ctx context.Context, t *term) (rpc.None, error) {
		return rpc.None{}, t.office.Remove(ctx, server)
	})
	return err
}

// TransferLeadership hands the leadership to a server, by its ID, address or name,
// or with "" to any other. It returns once the cluster takes writes again.
func (s *Server) TransferLeadership(ctx context.Context, server string) error {
	if server == "" { // The choice is made once, or a repeat would pass it on again.
		members, err := s.Members(ctx, structs.ReadOptions{})
		if err != nil {
			return err
		}
		if server = successor(members); server == "" {
			return structs.ErrConflict.Withf("no other server is fit to lead")
		}
	}
	_, err := onLeader(ctx, s, rpc.TransferLeadership.Bind(server), func(_ context.Context, t *term) (rpc.None, error) {
		return rpc.None{}, t.office.Transfer(server)
	})
	return err
}

// successor returns the ID of the living voter that is furthest along, or "".
func successor(cluster structs.Membership) string {
	var best structs.Member
	for _, m := range cluster.Members {
		if m.Voter && !m.Leader && m.Status == structs.MemberAlive && m.LastIndex >= best.LastIndex {
			best = m
		}
	}
	return best.ID
}
