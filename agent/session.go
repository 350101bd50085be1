package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/structs"
)

const (
	// callTimeout bounds a call that is not meant to block, so that a dead
	// connection is noticed.
	callTimeout  = 5 * time.Second
	watchTimeout = time.Minute
	// Two heartbeats in a row can be lost before the node is taken for down.
	heartbeatsPerTTL = 3
	minHeartbeatGap  = 10 * time.Millisecond
)

// session keeps the node registered and ready, and its allocations current.
type session struct {
	server Server
	auth   structs.NodeAuth
	spec   structs.NodeSpec
	log    hclog.Logger
	assign func([]*structs.Allocation)
}

// isRefusal reports whether the same request is bound to fail again.
func isRefusal(err error) bool {
	return errors.Is(err, structs.ErrInvalid) || errors.Is(err, structs.ErrDenied)
}

// isDisowned reports whether the server no longer knows this node as it is.
func isDisowned(err error) bool {
	return errors.Is(err, structs.ErrNotFound) || errors.Is(err, structs.ErrDenied)
}

// join registers the node and makes it ready.
func (s *session) join(ctx context.Context) (ttl time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err = s.server.RegisterNode(ctx, s.auth, s.spec); err == nil {
		ttl, err = s.server.Heartbeat(ctx, s.auth)
	}
	if err != nil {
		return 0, fmt.Errorf("agent: registering the node: %w", err)
	}
	s.log.Info("node registered", "id", s.auth.ID, "name", s.spec.Name)
	return ttl, nil
}

// run goes on from the result of the first join, until ctx ends.
func (s *session) run(ctx context.Context, ttl time.Duration, err error) {
	var retry backoff
	for {
		if err == nil {
			retry = backoff{}
			err = s.serve(ctx, ttl)
		}
		if !s.pauseAfter(ctx, "node is not registered", err, retry.next()) {
			return
		}
		ttl, err = s.join(ctx)
	}
}

// serve heartbeats and watches until the server disowns the node. Each ends the
// other: a watch would wait in vain on an index from a server's former life.
func (s *session) serve(ctx context.Context, ttl time.Duration) error {
	ctx, end := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { end(s.watch(ctx)) })
	end(s.heartbeat(ctx, ttl))
	watching.Wait()
	return context.Cause(ctx)
}

func (s *session) heartbeat(ctx context.Context, ttl time.Duration) error {
	var retry backoff
	gap := func() time.Duration { return max(ttl/heartbeatsPerTTL, minHeartbeatGap) }
	for alive := sleep(ctx, gap()); alive; {
		call, cancel := context.WithTimeout(ctx, min(callTimeout, max(gap(), time.Second)))
		granted, err := s.server.Heartbeat(call, s.auth)
		cancel()
		switch {
		case isDisowned(err):
			return err
		case err != nil:
			alive = s.pauseAfter(ctx, "heartbeat failed", err, min(retry.next(), gap()))
		default:
			ttl, retry = granted, backoff{}
			alive = sleep(ctx, gap())
		}
	}
	return ctx.Err()
}

func (s *session) watch(ctx context.Context) error {
	var retry backoff
	var seen uint64
	for ctx.Err() == nil {
		call, cancel := context.WithTimeout(ctx, watchTimeout+2*callTimeout)
		allocs, index, err := s.server.AssignedAllocations(call, s.auth, structs.Wait{After: seen, Timeout: watchTimeout})
		cancel()
		switch {
		case isDisowned(err):
			return err
		case err != nil:
			seen = 0 // the next server to answer may count differently
			s.pauseAfter(ctx, "cannot read the node's allocations", err, retry.next())
		default:
			seen, retry = max(index, 1), backoff{} // 0 would not block
			s.assign(allocs)
		}
	}
	return ctx.Err()
}

// pauseAfter logs a failure and waits, and reports whether to go on.
func (s *session) pauseAfter(ctx context.Context, failure string, err error, wait time.Duration) bool {
	if ctx.Err() == nil {
		s.log.Warn(failure, "error", err, "retry_in", wait.Round(time.Millisecond))
	}
	return sleep(ctx, wait)
}
