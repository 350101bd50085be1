package server

import (
	"cmp"
	"context"
	"fmt"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Each server answers queries from its own copy of the state. What makes them
// linearizable is that it first catches up to an index that it asks of the leader.

// prepareToRead allows no stale answer before the first catching up. Until then the state is
// that of the last snapshot, or empty: it would show no services, and honour revoked tokens.
func (s *Server) prepareToRead(ctx context.Context, wait structs.Wait) error {
	if wait.Stale && s.caughtUpOnce.Load() || gate.CaughtUp(ctx) {
		return nil
	}
	err := s.catchUp(ctx)
	if err != nil && wait.Stale {
		return fmt.Errorf("%w; this server has yet to catch up since it started, so it has no stale answer either", err)
	}
	return err
}

// catchUpOnce readies for stale reads a server that nobody asks anything while there is a leader.
func (s *Server) catchUpOnce() {
	for s.catchUp(s.closing) != nil && s.closing.Err() == nil {
		backoff.Sleep(s.closing, retryPause)
	}
}

// latest returns a state that has every write so far.
func (s *Server) latest(ctx context.Context) (*state.Snapshot, error) {
	if err := s.catchUp(ctx); err != nil {
		return nil, err
	}
	return s.store.Current(), nil
}

func (s *Server) catchUp(ctx context.Context) error {
	err := s.awaitReadIndex(ctx)
	if err == nil {
		s.caughtUpOnce.Store(true)
	}
	return err
}

func (s *Server) awaitReadIndex(ctx context.Context) error {
	if s.replica.Lone() {
		return nil
	}
	index, err := s.readIndexes.Join(ctx)
	if err != nil || s.store.Current().Index() >= index {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, leaderWait)
	defer cancel()
	if have := s.store.Wait(waiting, state.TopicAll(), index-1).Index(); have < index {
		behind := structs.ErrUnavailable.Withf("this server is %d changes behind the leader", index-have)
		if cause := s.replica.Err(); cause != nil {
			behind = structs.ErrUnavailable.Withf("this server has stopped following the leader: %v", cause)
		}
		return cmp.Or(ctx.Err(), rpc.Elsewhere(behind))
	}
	return nil
}

func (s *Server) askReadIndex() (uint64, error) {
	ctx, cancel := context.WithTimeout(s.closing, 2*leaderWait)
	defer cancel()
	index, err := s.readIndex(ctx, rpc.None{})
	if err != nil && ctx.Err() != nil { // That is not the context of whoever waits for this.
		err = rpc.Elsewhere(structs.ErrUnavailable.Withf("the leader has not answered: %v", err))
	}
	return index, err
}

func (s *Server) readIndex(ctx context.Context, none rpc.None) (uint64, error) {
	return onLeader(ctx, s, rpc.ReadIndex.Bind(none), func(ctx context.Context, t *term) (uint64, error) {
		// It counts the batch in flight, which a follower may be showing already.
		index := t.proposed.Load()
		if err := t.office.Confirm(ctx); err != nil {
			return 0, err
		}
		return index, t.awaitCommit(ctx, index)
	})
}
