package replica

import (
	"context"
	"sync"
)

// Rounds shares one asking of a question among all who want a fresh answer. Each
// gets the answer of a round that began after it asked.
type Rounds[T any] struct {
	ask func() (T, error)

	mu      sync.Mutex
	next    *sharedAnswer[T] // nil while nobody waits for another
	running bool
}

type sharedAnswer[T any] struct {
	ready chan struct{}
	value T
	err   error
}

// NewRounds takes a function that returns in bounded time.
func NewRounds[T any](ask func() (T, error)) *Rounds[T] { return &Rounds[T]{ask: ask} }

// Join waits for the next round's answer.
func (r *Rounds[T]) Join(ctx context.Context) (none T, _ error) {
	answer := r.enter()
	select {
	case <-answer.ready:
		return answer.value, answer.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func (r *Rounds[T]) enter() *sharedAnswer[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.next == nil {
		r.next = &sharedAnswer[T]{ready: make(chan struct{})}
	}
	if !r.running {
		r.running = true
		go r.run()
	}
	return r.next
}

func (r *Rounds[T]) run() {
	for answer := r.take(); answer != nil; answer = r.take() {
		answer.value, answer.err = r.ask()
		close(answer.ready)
	}
}

func (r *Rounds[T]) take() (answer *sharedAnswer[T]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	answer, r.next, r.running = r.next, nil, r.next != nil
	return answer
}
