package rpc

import (
	"context"
	"crypto/rand"
	"sync"
)

// RequestID names a request through all its repeats. A caller has one request at a
// time in a slot, so a cluster need remember only the last answer that it gave in each.
type RequestID struct {
	Slot string
	Seq  uint64 // rises within the slot
	// Attempt is above 1 if an earlier one may yet arrive. It stays 0 in an ID that no [Slots] gave.
	Attempt uint32
}

// Again returns the ID to repeat a request under.
func (id RequestID) Again() RequestID {
	if id.Attempt > 0 {
		id.Attempt++
	}
	return id
}

const maxSlotBytes = 64

type requestIDKey struct{}

// WithRequestID gives its ID to the request that is made under a context.
func WithRequestID(ctx context.Context, id RequestID) context.Context {
	if id == (RequestID{}) {
		return ctx
	}
	return context.WithValue(ctx, requestIDKey{}, id)
}

// RequestIDOf returns the zero value for a request that will not be repeated.
func RequestIDOf(ctx context.Context) RequestID {
	id, _ := ctx.Value(requestIDKey{}).(RequestID)
	return id
}

// Slots hands out IDs, in as few slots as there are requests at once. Its zero value is ready.
type Slots struct {
	mu   sync.Mutex
	free []RequestID
}

// Take returns the ID for a new request.
func (s *Slots) Take() RequestID {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.free) == 0 {
		return RequestID{Slot: rand.Text(), Seq: 1, Attempt: 1}
	}
	last := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return RequestID{Slot: last.Slot, Seq: last.Seq + 1, Attempt: 1}
}

// Release takes back the ID of a request that will be repeated no more.
func (s *Slots) Release(id RequestID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, id)
}
