// Package backoff times the retries of a failing call, and the giving up of one.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	first   = 50 * time.Millisecond
	longest = 5 * time.Second
)

// Backoff is a series of waits. Its zero value is fresh.
type Backoff struct {
	step time.Duration
}

// Next doubles the wait, less a random part so that nodes do not retry in step.
func (b *Backoff) Next() time.Duration {
	b.step = min(max(2*b.step, first), longest)
	return b.step - rand.N(b.step/2)
}

// Sleep reports whether the whole time passed.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// WithGrace returns a context that ends a little after ctx does, for a step whose
// outcome it is better to hear than to guess.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Sleep(later, longest)
		cancel()
	})
	return later, func() { stop(); cancel() }
}
