package server

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/structs"
)

// lane is a queue in front of the engine's lock, which lets one write through at a time.
// Users have one lane and nodes another. So however many writes wait in one, a heartbeat,
// the planner and the other lane each find only one of them ahead.
type lane struct {
	turn       sync.Mutex
	maxBacklog int64 // the number of full batches at which it waits for the disk
}

const (
	maxBacklog     = 8
	maxNodeBacklog = 12 // Reports have room that submissions cannot take.

	// maxWriteWait is how long a write may wait to be decided.
	maxWriteWait = 5 * time.Second
)

var errTooLate = structs.ErrOverloaded.Withf("the server is overloaded: the write has waited too long for its turn")

// decide is step for a user's write.
func (t *term) decide(ctx context.Context, do func(*engine.Engine)) error {
	return t.decideIn(ctx, &t.users, do)
}

// decideIn is step for what may add to the backlog, once there is room in it.
func (t *term) decideIn(ctx context.Context, l *lane, do func(*engine.Engine)) error {
	for deadline := time.Now().Add(maxWriteWait); ; {
		if done, err := t.takeTurn(ctx, l, deadline, do); done {
			return err
		}
		waiting, cancel := context.WithDeadline(ctx, deadline)
		err := t.awaitRoom(waiting, l.maxBacklog)
		late := waiting.Err() != nil
		if cancel(); err != nil && late {
			return cmp.Or(ctx.Err(), errTooLate)
		} else if err != nil {
			return err
		}
	}
}

// takeTurn reports false if the backlog is full.
func (t *term) takeTurn(ctx context.Context, l *lane, deadline time.Time, do func(*engine.Engine)) (done bool, _ error) {
	l.turn.Lock()
	defer l.turn.Unlock()
	switch {
	case ctx.Err() != nil:
		return true, ctx.Err()
	case time.Until(deadline) <= 0:
		return true, errTooLate
	case t.backlog.Load() >= l.maxBacklog:
		return false, nil
	}
	return true, t.step(do)
}

func (t *term) awaitRoom(ctx context.Context, below int64) error {
	return t.await(ctx, func(*progress) bool { return t.backlog.Load() < below })
}
