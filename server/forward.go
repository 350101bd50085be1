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

// leaderWork is the leader's part of a request. It runs once for each attempt, under that attempt's context.
type leaderWork[T any] = func(context.Context, *term) (T, error)

// onLeader has a request answered by whichever server leads: by running here if
// this one does, and otherwise by making the call there. It repeats the request
// across a change of leader, so one whose repeats do harm needs [underOneID].
func onLeader[T any](ctx context.Context, s *Server, there rpc.Bound[T], here leaderWork[T]) (T, error) {
	if !s.mayRepeat(ctx) {
		return ifLeading(ctx, s, here)
	}
	return repeatOnLeader(ctx, s, there, here)
}

// mayRepeat is false on a lone server, which has nowhere else to try, and for a call that
// a peer has forwarded: the peer does its own repeating, and no request may go in a circle.
func (s *Server) mayRepeat(ctx context.Context) bool {
	return !s.replica.Lone() && !rpc.CallerOf(ctx).Peer
}

// ifLeading makes one attempt, on this server.
func ifLeading[T any](ctx context.Context, s *Server, here leaderWork[T]) (none T, _ error) {
	if t := s.term.Load(); t != nil {
		return here(ctx, t)
	}
	return none, s.whyNotLeading()
}

func (s *Server) whyNotLeading() error {
	if fault := s.replica.Fault(); fault != nil {
		return rpc.Elsewhere(structs.ErrUnavailable.Withf("the server cannot take writes: %v", fault))
	}
	return rpc.Elsewhere(structs.ErrUnavailable.Withf("the server cannot take writes now"))
}

// repeatOnLeader tries until a leader answers, or none has been within reach for leaderWait.
func repeatOnLeader[T any](ctx context.Context, s *Server, there rpc.Bound[T], here leaderWork[T]) (answer T, err error) {
	id := rpc.RequestIDOf(ctx)
	var doubt error // the first failure of an attempt, which may have had an effect
	for failingSince := (time.Time{}); ; {
		attempted := false
		switch leader, t := s.replica.Leadership(), s.term.Load(); {
		case leader.ID == "":
			err = rpc.Elsewhere(structs.ErrUnavailable.Withf("No cluster leader: %s", s.replica.WhyLeaderless()))
			failingSince = cmp.Or(failingSince, leader.Since)
		case leader.ID != s.ID():
			answer, err = forward(rpc.WithRequestID(ctx, id), s, leader, there)
			attempted, failingSince = true, cmp.Or(failingSince, s.replica.OutOfReachSince(leader))
		case t == nil:
			err = s.whyNotLeading()
		default:
			answer, err = here(rpc.WithRequestID(ctx, id), t)
			attempted = true
		}
		if attempted {
			id, doubt = id.Again(), cmp.Or(doubt, err)
		}
		if failingSince = cmp.Or(failingSince, time.Now()); !rpc.IsElsewhere(err) || time.Since(failingSince) > leaderWait {
			return answer, rpc.AfterDoubt(doubt, err)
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
