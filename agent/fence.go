package agent

import "time"

// This file keeps the clock for stop_on_client_after.

// fence sets the moment from which the node counts as silent. While the node is in touch, each
// heartbeat moves that further into the future.
func (s *allocSet) fence(silentSince time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silentSince = silentSince
	s.fenceDue()
}

// goOnAlone lets the allocations of an earlier agent carry on, though the server
// cannot say whether they are still wanted.
func (s *allocSet) goOnAlone(silentSince time.Time) {
	s.fence(silentSince)
	s.mu.Lock() // or one that is falling back might be replaced too late to hear
	defer s.mu.Unlock()
	for _, r := range s.runners {
		r.GoOnAlone()
	}
}

// fenceDue stops the allocations whose time is up, and arranges to look again
// when the next one's is. s.mu is held.
func (s *allocSet) fenceDue() {
	if s.fenceTimer != nil {
		s.fenceTimer.Stop()
	}
	if s.closed {
		return
	}
	var next time.Time
	for _, r := range s.runners {
		if due := r.Fence(s.silentSince); !due.IsZero() && (next.IsZero() || due.Before(next)) {
			next = due
		}
	}
	if !next.IsZero() {
		s.fenceTimer = time.AfterFunc(time.Until(next), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.fenceDue()
		})
	}
}
