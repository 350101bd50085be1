package server

import (
	"cmp"
	"context"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
)

// decision is the engine's answer to a request, or its refusal.
type decision[T any] = func(*engine.Engine) (T, error)

// write has the leader's engine decide a request, which it applies at most once.
func write[T any](ctx context.Context, s *Server, there rpc.Bound[T], decide decision[T]) (T, error) {
	return asOneRequest(ctx, s, there, func(ctx context.Context, t *term) (T, error) { return applyOnce(ctx, t, decide) })
}

// writeRepeatable is write for a request whose repeats are harmless, so that its answer need not be kept.
func writeRepeatable[T any](ctx context.Context, s *Server, there rpc.Bound[T], decide decision[T]) (T, error) {
	return onLeader(ctx, s, there, func(t *term) (T, error) { return apply(ctx, t, decide) })
}

// asOneRequest is onLeader, and gives the request an ID if it may be repeated.
func asOneRequest[T any](ctx context.Context, s *Server, there rpc.Bound[T], here func(context.Context, *term) (T, error)) (T, error) {
	repeats := !s.replica.Lone() && !rpc.CallerOf(ctx).Peer
	if repeats && rpc.RequestIDOf(ctx) == (rpc.RequestID{}) {
		id := s.slots.Take()
		defer s.slots.Release(id)
		ctx = rpc.WithRequestID(ctx, id)
	}
	local := func(t *term) (T, error) { return here(ctx, t) }
	if repeats {
		return repeatOnLeader(ctx, s, there, local)
	}
	return ifLeading(s, local)
}

func applyOnce[T any](ctx context.Context, t *term, decide decision[T]) (T, error) {
	id := rpc.RequestIDOf(ctx)
	if id == (rpc.RequestID{}) {
		return apply(ctx, t, decide)
	}
	return apply(ctx, t, func(e *engine.Engine) (T, error) { return engine.Once(e, id.Slot, id.Seq, decide) })
}

// apply returns an answer once all that it rests on is committed. That holds for a refusal too.
func apply[T any](ctx context.Context, t *term, decide decision[T]) (answer T, refusal error) {
	var before, after uint64
	err := t.decide(ctx, func(e *engine.Engine) {
		before = e.Index()
		answer, refusal = decide(e)
		after = e.Index()
	})
	if err == nil {
		err = t.awaitCommit(ctx, after)
	}
	if err == nil && after == before { // No commit of its own has shown that this server still led.
		err = t.office.Confirm(ctx)
	}
	if err != nil {
		var none T
		return none, err
	}
	return answer, refusal
}

// try is writeRepeatable for a request whose answer takes a trial run of the
// scheduler, which is made between tasks and outside the engine's lock.
func try[T any](ctx context.Context, s *Server, there rpc.Bound[T], decide decision[func() (T, error)]) (T, error) {
	return onLeader(ctx, s, there, func(t *term) (none T, _ error) {
		answer, index, refusal := runTrial(ctx, t, decide)
		if err := cmp.Or(t.awaitCommit(ctx, index), t.office.Confirm(ctx), refusal); err != nil {
			return none, err
		}
		return answer, nil
	})
}

// runTrial also returns the index that the answer rests on.
func runTrial[T any](ctx context.Context, t *term, decide decision[func() (T, error)]) (answer T, index uint64, refusal error) {
	t.planning.Lock()
	defer t.planning.Unlock()
	var trial func() (T, error)
	err := t.decide(ctx, func(e *engine.Engine) {
		trial, refusal = decide(e)
		index = e.Index()
	})
	if err = cmp.Or(err, refusal); err == nil {
		answer, err = trial()
	}
	return answer, index, err
}
