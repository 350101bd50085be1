package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/internal/heartbeat"
	"github.com/drover-sched/drover/structs"
)

const (
	// callTimeout bounds a call that is not meant to block, so that a dead
	// connection is noticed.
	callTimeout     = 5 * time.Second
	minHeartbeatGap = 10 * time.Millisecond
)

// session keeps the node registered and ready, and its allocations current.
type session struct {
	server         Server
	auth           structs.NodeAuth
	log            hclog.Logger
	reconcileEvery time.Duration

	home      *home
	self      *description
	allocs    *allocSet
	reporter  *reporter
	inquiries chan inquiry
	reached   chan struct{} // signals that contact is made, or made again

	registering sync.Mutex // so that an older description never follows a newer
	silentSince time.Time  // see beat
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
	if err = s.register(ctx); err == nil {
		ttl, err = s.beat(ctx)
	}
	if err != nil {
		return 0, fmt.Errorf("agent: registering the node: %w", err)
	}
	s.log.Info("node registered", "id", s.auth.ID, "name", s.self.node().Name)
	return ttl, nil
}

func (s *session) register(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	s.registering.Lock()
	defer s.registering.Unlock()
	_, err := s.server.RegisterNode(ctx, s.auth, s.self.node().NodeSpec)
	return err
}

// keepDescribed registers the node again each time that its description changes.
func (s *session) keepDescribed(ctx context.Context) {
	for retry := (backoff.Backoff{}); ; {
		select {
		case <-s.self.changed:
		case <-ctx.Done():
			return
		}
		if err := s.register(ctx); err == nil {
			retry = backoff.Backoff{}
		} else {
			nudge(s.self.changed)
			s.pauseAfter(ctx, "cannot update the node's description", err, retry.Next())
		}
	}
}

// beat sends one heartbeat, and keeps the clock for stop_on_client_after. The
// node is silent from its first heartbeat that fails, or, should a call hang,
// from when its TTL runs out. That is counted from the sending, so the server,
// which counts from the arrival, never finds it silent any sooner.
func (s *session) beat(ctx context.Context) (ttl time.Duration, err error) {
	sent := time.Now()
	if ttl, err = s.server.Heartbeat(ctx, s.auth); err == nil {
		s.silentSince = sent.Add(ttl)
		s.home.noteHeard(s.silentSince)
	} else if sent.Before(s.silentSince) {
		s.silentSince = sent
	}
	s.allocs.fence(s.silentSince)
	return ttl, err
}

// run goes on from the result of the first join, until ctx ends.
func (s *session) run(ctx context.Context, ttl time.Duration, err error) {
	var retry backoff.Backoff
	for {
		if err == nil {
			retry = backoff.Backoff{}
			err = s.serve(ctx, ttl)
		}
		if !s.pauseAfter(ctx, "node is not registered", err, retry.Next()) {
			return
		}
		ttl, err = s.join(ctx)
	}
}

// errBackInTouch is the end of a run of failed heartbeats.
var errBackInTouch = errors.New("the server answers again")

// serve heartbeats and watches until the server disowns the node. It starts
// afresh after an outage: the server is then waiting for the node's reports, and
// calls that are stuck or backing off must not hold them up.
func (s *session) serve(ctx context.Context, ttl time.Duration) error {
	for {
		s.reporter.hurry()
		nudge(s.reached)
		var err error
		if ttl, err = s.serveUnbroken(ctx, ttl); !errors.Is(err, errBackInTouch) {
			return err
		}
		s.log.Info("back in touch with the server")
	}
}

// serveUnbroken runs the heartbeats and the watch on the allocations until either
// ends, and then ends the other. A watch must not outlast a break in contact: the
// server may have been restored, and never reach the index that it waits for.
func (s *session) serveUnbroken(ctx context.Context, ttl time.Duration) (time.Duration, error) {
	ctx, end := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { end(s.watch(ctx)) })
	watching.Go(func() { s.keepDescribed(ctx) })
	ttl, err := s.heartbeat(ctx, ttl)
	end(err)
	watching.Wait()
	return ttl, context.Cause(ctx)
}

func (s *session) heartbeat(ctx context.Context, ttl time.Duration) (latestTTL time.Duration, _ error) {
	var retry backoff.Backoff
	gap := func() time.Duration { return max(heartbeat.Interval(ttl), minHeartbeatGap) }
	for alive := backoff.Sleep(ctx, gap()); alive; {
		call, cancel := context.WithTimeout(ctx, min(callTimeout, max(gap(), time.Second)))
		granted, err := s.beat(call)
		cancel()
		switch {
		case isDisowned(err):
			return ttl, err
		case err != nil:
			alive = s.pauseAfter(ctx, "heartbeat failed", err, min(retry.Next(), gap()))
		case retry != backoff.Backoff{}:
			return granted, errBackInTouch
		default:
			ttl = granted
			alive = backoff.Sleep(ctx, gap())
		}
	}
	return ttl, ctx.Err()
}

// pauseAfter logs a failure and waits, and reports whether to go on.
func (s *session) pauseAfter(ctx context.Context, failure string, err error, wait time.Duration) bool {
	if ctx.Err() == nil {
		s.log.Warn(failure, "error", err, "retry_in", wait.Round(time.Millisecond))
	}
	return backoff.Sleep(ctx, wait)
}

// nudge wakes whoever waits on a channel of capacity 1. Nudges that come before it looks count as one.
func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
