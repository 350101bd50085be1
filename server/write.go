package server

import (
	"cmp"
	"context"
	"errors"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/overload"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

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
		return onLeader(ctx, s, there, func(t *term) (T, error) { return apply(ctx, t, &t.nodes, decide) })
	})
}

// asOneRequest is underOneID for a user's write.
func asOneRequest[T any](ctx context.Context, s *Server, there rpc.Bound[T], here func(context.Context, *term) (T, error)) (T, error) {
	return underOneID(ctx, s, s.admission.users, there, here)
}

// underOneID is onLeader, and gives the request an ID if it may be repeated.
func underOneID[T any](
	ctx context.Context, s *Server, waiting *overload.Budget, there rpc.Bound[T], here func(context.Context, *term) (T, error),
) (T, error) {
	repeats := s.mayRepeat(ctx)
	if repeats && rpc.RequestIDOf(ctx) == (rpc.RequestID{}) {
		id := s.slots.Take()
		defer s.slots.Release(id)
		ctx = rpc.WithRequestID(ctx, id)
	}
	id := rpc.RequestIDOf(ctx)
	nextAttempt := func(ctx context.Context) context.Context {
		ctx, id = rpc.WithRequestID(ctx, id), id.Again()
		return ctx
	}
	return admit(s, waiting, func() (T, error) {
		return reachLeader(ctx, s, repeats,
			func(ctx context.Context, leader *rpc.Conn) (T, error) { return there(nextAttempt(ctx), leader) },
			func(t *term) (T, error) { return here(nextAttempt(ctx), t) })
	})
}

// reachLeader is onLeader for a write, which must not be said to have had no effect if an attempt may have had one.
func reachLeader[T any](ctx context.Context, s *Server, repeats bool, there rpc.Bound[T], here func(*term) (T, error)) (T, error) {
	if !repeats {
		return ifLeading(s, here)
	}
	var first error
	note := func(answer T, err error) (T, error) {
		first = cmp.Or(first, err)
		return answer, err
	}
	answer, err := repeatOnLeader(ctx, s,
		func(ctx context.Context, leader *rpc.Conn) (T, error) { return note(there(ctx, leader)) },
		func(t *term) (T, error) { return note(here(t)) })
	return answer, rpc.AfterDoubt(first, err)
}

// mayRepeat is false for a peer, which does its own repeating.
func (s *Server) mayRepeat(ctx context.Context) bool {
	return !s.replica.Lone() && !rpc.CallerOf(ctx).Peer
}

func applyOnce[T any](ctx context.Context, t *term, decide decision[T]) (T, error) {
	return apply(ctx, t, &t.users, once(ctx, decide))
}

func once[T any](ctx context.Context, decide decision[T]) decision[T] {
	id := rpc.RequestIDOf(ctx)
	if id == (rpc.RequestID{}) {
		return decide
	}
	return func(e *engine.Engine) (T, error) { return engine.Once(e, id.Slot, id.Seq, id.Attempt > 1, decide) }
}

// apply returns an answer once all that it rests on is committed. That holds for
// a refusal too, unless it is for overload, which says nothing of the state.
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

// try is write for a request whose repeats are harmless, and whose answer takes a
// trial run of the scheduler, which is made between tasks and outside the engine's lock.
func try[T any](ctx context.Context, s *Server, there rpc.Bound[T], decide decision[func() (T, error)]) (T, error) {
	here := func(t *term) (none T, _ error) {
		answer, index, refusal := runTrial(ctx, t, decide)
		if err := cmp.Or(t.awaitCommit(ctx, index), t.office.Confirm(ctx), refusal); err != nil {
			return none, err
		}
		return answer, nil
	}
	return admit(s, s.admission.users, func() (T, error) { return reachLeader(ctx, s, s.mayRepeat(ctx), there, here) })
}

// runTrial also returns the index that the answer rests on.
func runTrial[T any](ctx context.Context, t *term, decide decision[func() (T, error)]) (answer T, index uint64, refusal error) {
	end, err := t.awaitTrial(ctx)
	if err != nil {
		return answer, 0, err
	}
	defer end()
	t.planning.Lock()
	defer t.planning.Unlock()
	var trial func() (T, error)
	err = t.decide(ctx, func(e *engine.Engine) {
		trial, refusal = decide(e)
		index = e.Index()
	})
	if err = cmp.Or(err, refusal); err == nil {
		answer, err = trial()
	}
	return answer, index, err
}
