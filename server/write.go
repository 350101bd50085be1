package server

import (
	"context"
	"errors"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/overload"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// The path of a write is: [admit] counts it against a budget, [onLeader] takes it to the
// leader, [apply] has the engine decide it in its turn, and the answer waits for the commit.
// Each public method picks one of the entries in this file, and gives it the same request
// twice: as the RPC call that forwards it (there), and as what the leader does (decide).

// decision is the engine's answer to a request, or its refusal.
type decision[T any] = func(*engine.Engine) (T, error)

// write has the leader's engine decide a request, which it applies at most once.
func write[T any](ctx context.Context, s *Server, there rpc.Bound[T], decide decision[T]) (T, error) {
	return asOneRequest(ctx, s, there, func(ctx context.Context, t *term) (T, error) { return applyOnce(ctx, t, decide) })
}

// writeForNode is write for what a node must be able to say however busy users keep the server.
func writeForNode[T any](ctx context.Context, s *Server, there rpc.Bound[T], decide decision[T]) (T, error) {
	return underOneID(ctx, s, s.admission.nodes, there, func(ctx context.Context, t *term) (T, error) {
		return apply(ctx, t, &t.nodes, once(ctx, decide))
	})
}

// writeRepeatable is write for a node's report. Its repeats are harmless, so its
// answer need not be kept, and it does not wait behind users' writes.
func writeRepeatable[T any](ctx context.Context, s *Server, there rpc.Bound[T], decide decision[T]) (T, error) {
	return admit(s, s.admission.nodes, func() (T, error) {
		return onLeader(ctx, s, there, func(ctx context.Context, t *term) (T, error) { return apply(ctx, t, &t.nodes, decide) })
	})
}

// asOneRequest is underOneID for a user's write.
func asOneRequest[T any](ctx context.Context, s *Server, there rpc.Bound[T], here leaderWork[T]) (T, error) {
	return underOneID(ctx, s, s.admission.users, there, here)
}

// underOneID is [onLeader] for a write that must be applied at most once. If it may
// be repeated, all its attempts carry one request ID, by which [once] knows a repeat.
// The write counts against a budget for as long as it waits.
func underOneID[T any](ctx context.Context, s *Server, waiting *overload.Budget, there rpc.Bound[T], here leaderWork[T]) (T, error) {
	return admit(s, waiting, func() (T, error) {
		if !s.mayRepeat(ctx) {
			return ifLeading(ctx, s, here)
		}
		if rpc.RequestIDOf(ctx) != (rpc.RequestID{}) {
			return repeatOnLeader(ctx, s, there, here)
		}
		id := s.slots.Take()
		defer s.slots.Release(id)
		return repeatOnLeader(rpc.WithRequestID(ctx, id), s, there, here)
	})
}

// applyOnce is [apply] for a user's write that has come through [underOneID].
func applyOnce[T any](ctx context.Context, t *term, decide decision[T]) (T, error) {
	return apply(ctx, t, &t.users, once(ctx, decide))
}

// once makes a decision give its stored answer, if the request's ID has been decided before.
func once[T any](ctx context.Context, decide decision[T]) decision[T] {
	id := rpc.RequestIDOf(ctx)
	if id == (rpc.RequestID{}) {
		return decide
	}
	return func(e *engine.Engine) (T, error) { return engine.Once(e, id.Slot, id.Seq, id.Attempt > 1, decide) }
}

// apply has the engine decide a request, and returns the answer once the state that it
// rests on is committed. A refusal waits too, as it may rest on an uncommitted write;
// one for overload does not, as it says nothing of the state.
func apply[T any](ctx context.Context, t *term, l *lane, decide decision[T]) (answer T, refusal error) {
	var before, after uint64
	err := t.decideIn(ctx, l, func(e *engine.Engine) {
		before = e.Index()
		answer, refusal = decide(e)
		after = e.Index()
	})
	if errors.Is(refusal, structs.ErrOverloaded) {
		return answer, refusal
	}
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
