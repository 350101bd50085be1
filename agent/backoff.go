package agent

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 5 * time.Second
)

// backoff spaces out the retries of a failing call. Its zero value is fresh.
type backoff struct {
	step time.Duration
}

// next doubles the wait, less a random part so that nodes do not retry in step.
func (b *backoff) next() time.Duration {
	b.step = min(max(2*b.step, firstBackoff), maxBackoff)
	return b.step - rand.N(b.step/2)
}

// sleep reports whether the whole time passed.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
