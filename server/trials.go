package server

import (
	"cmp"
	"context"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
)

// trial is a run of the scheduler that commits nothing, such as a dry run or an explanation.
// A [decision] prepares it under the engine's lock, and it then runs outside that lock, in
// the planner's place between two evaluations.
type trial[T any] = func() (T, error)

// try is [write] for a request whose answer takes a trial, and whose repeats are harmless.
func try[T any](ctx context.Context, s *Server, there rpc.Bound[T], decide decision[trial[T]]) (T, error) {
	here := func(ctx context.Context, t *term) (none T, _ error) {
		answer, index, refusal := runTrial(ctx, t, decide)
		if err := cmp.Or(t.awaitCommit(ctx, index), t.office.Confirm(ctx), refusal); err != nil {
			return none, err
		}
		return answer, nil
	}
	return admit(s, s.admission.users, func() (T, error) { return onLeader(ctx, s, there, here) })
}

// runTrial returns a trial's answer, and the index of the state that it rests on.
func runTrial[T any](ctx context.Context, t *term, decide decision[trial[T]]) (answer T, index uint64, refusal error) {
	end, err := t.awaitTrial(ctx)
	if err != nil {
		return answer, 0, err
	}
	defer end()
	t.planning.Lock()
	defer t.planning.Unlock()
	var run trial[T]
	err = t.decide(ctx, func(e *engine.Engine) {
		run, refusal = decide(e)
		index = e.Index()
	})
	if err = cmp.Or(err, refusal); err == nil {
		answer, err = run()
	}
	return answer, index, err
}

// awaitTrial lets one trial at a time wait for the planning lock, so that
// however many are asked for, the planner finds only one ahead of it.
func (t *term) awaitTrial(ctx context.Context) (end func(), _ error) {
	select {
	case t.trials <- struct{}{}:
		return func() { <-t.trials }, nil
	case <-time.After(maxWriteWait):
		return nil, errTooLate
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
