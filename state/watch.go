package state

import "context"

type watch struct {
	changed chan struct{}
	waiters int
}

// Wait returns the committed state once a topic has changed after an index, or
// as it is when the context ends.
func (s *Store) Wait(ctx context.Context, topic Topic, after uint64) *Snapshot {
	for {
		snapshot := s.Current()
		if snapshot.IndexOf(topic) > after || ctx.Err() != nil {
			return snapshot
		}
		w := s.join(topic)
		if s.Current() == snapshot { // Otherwise the change may have come before the join.
			select {
			case <-w.changed:
			case <-ctx.Done():
			}
		}
		s.leave(topic, w)
	}
}

func (s *Store) join(topic Topic) *watch {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.watches[topic]
	if w == nil {
		w = &watch{changed: make(chan struct{})}
		s.watches[topic] = w
	}
	w.waiters++
	return w
}

func (s *Store) leave(topic Topic, w *watch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.waiters--; w.waiters == 0 && s.watches[topic] == w {
		delete(s.watches, topic)
	}
}

func (s *Store) publish(snapshot *Snapshot, topics []Topic) {
	s.current.Store(snapshot)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		if w := s.watches[topic]; w != nil {
			close(w.changed)
			delete(s.watches, topic)
		}
	}
}
