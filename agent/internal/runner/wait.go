package runner

import (
	"context"
	"sync"
	"time"

	"github.com/drover-sched/drover/agent/driver"
)

// event is something that happens once, and can be waited for.
type event struct {
	done <-chan struct{}
	set  func()
}

func newEvent() event {
	done := make(chan struct{})
	return event{done, sync.OnceFunc(func() { close(done) })}
}

func (e event) isSet() bool { return isClosed(e.done) }

func await(ctx context.Context, signal <-chan struct{}) {
	select {
	case <-signal:
	case <-ctx.Done():
	}
}

func endsWithin(ctx context.Context, run driver.Handle, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	await(ctx, run.Done())
	return isClosed(run.Done())
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// offer sends a value unless one is waiting already.
func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

func drain[T any](from <-chan T) {
	select {
	case <-from:
	default:
	}
}
