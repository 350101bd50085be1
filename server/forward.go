package server

import (
	"cmp"
	"context"
	"time"

	"github.com/drover-sched/drover/internal/replica"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

const (
	// leaderWait is how long requests are held for a leader, which is enough for an election.
	leaderWait = 4 * time.Second
	retryPause = 20 * time.Millisecond
)

var errClosing = rpc.Elsewhere(structs.ErrUnavailable.Withf("the server is closed"))

// onLeader has a request answered by whichever server leads: here, or else by the
// same call there. It repeats it across a change of leader.
func onLeader[T any](ctx context.Context, s *Server, there rpc.Bound[T], here func(*term) (T, error)) (T, error) {
	if s.replica.Lone() || rpc.CallerOf(ctx).Peer { // A peer does its own repeating, and no request goes in a circle.
		return ifLeading(s, here)
	}
	return repeatOnLeader(ctx, s, there, here)
}

func ifLeading[T any](s *Server, here func(*term) (T, error)) (none T, _ error) {
	if t := s.term.Load(); t != nil {
		return here(t)
	}
	if fault := s.replica.Fault(); fault != nil {
		return none, rpc.Elsewhere(structs.ErrUnavailable.Withf("the server cannot take writes: %v", fault))
	}
	return none, rpc.Elsewhere(structs.ErrUnavailable.Withf("the server cannot take writes now"))
}

func repeatOnLeader[T any](ctx context.Context, s *Server, there rpc.Bound[T], here func(*term) (T, error)) (answer T, err error) {
	for failingSince := (time.Time{}); ; {
		leader := s.replica.Leadership()
		switch leader.ID {
		case s.ID():
			answer, err = ifLeading(s, here)
		case "":
			err = rpc.Elsewhere(structs.ErrUnavailable.Withf("No cluster leader: %s", s.replica.WhyLeaderless()))
			failingSince = cmp.Or(failingSince, leader.Since)
		default:
			answer, err = forward(ctx, s, leader, there)
			failingSince = cmp.Or(failingSince, s.replica.OutOfReachSince(leader))
		}
		if failingSince = cmp.Or(failingSince, time.Now()); !rpc.IsElsewhere(err) || time.Since(failingSince) > leaderWait {
			return answer, err
		}
		select {
		case <-time.After(retryPause):
		case <-s.closing.Done():
			return answer, errClosing
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}

// forward gives up on a leader once this server no longer follows it, as a dead one may never answer.
func forward[T any](parent context.Context, s *Server, leader *replica.Leadership, call rpc.Bound[T]) (T, error) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	defer context.AfterFunc(leader.Context, cancel)()
	answer, err := call(ctx, s.replica.ConnTo(leader))
	if err != nil && ctx.Err() != nil && parent.Err() == nil {
		err = rpc.Elsewhere(structs.ErrUnavailable.Withf("the leader changed before it had answered"))
	}
	return answer, err
}
