package state

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/drover-sched/drover/internal/codec"
)

// ErrOutOfOrder refuses an entry that was built on some other state than the
// one it follows in the log, as after a failed commit. It changes nothing.
var ErrOutOfOrder = errors.New("the log entry does not follow the committed state")

// Store holds the committed state. Any goroutine may read it and wait on it.
// Entries are committed by one at a time, normally raft's.
type Store struct {
	current  atomic.Pointer[Snapshot]
	expected atomic.Pointer[Batch]
	replayer *Writer // while it is level with current, so that its cache serves the next entry
	decoder  codec.Decoder
	events   eventLog

	mu      sync.Mutex
	watches map[Topic]*watch
	failure error
}

type watch struct {
	changed chan struct{}
	waiters int
}

// NewStore returns the store of a new cluster.
func NewStore() *Store {
	s := &Store{watches: map[Topic]*watch{}}
	s.current.Store(Empty())
	return s
}

// Current returns the committed state.
func (s *Store) Current() *Snapshot { return s.current.Load() }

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

// Expect announces a batch that is about to be proposed. If its entry is the
// next to commit, the store adopts the state that its writer has already
// built, so a leader applies each command once.
func (s *Store) Expect(batch *Batch) { s.expected.Store(batch) }

// Commit applies a log entry, and wakes those who wait on what it changed.
func (s *Store) Commit(entry []byte) error { return s.commitAll([][]byte{entry})[0] }

// commitAll publishes several entries as one, which makes catching up on a log
// far cheaper. It returns an error, or nil, for each.
func (s *Store) commitAll(entries [][]byte) []error {
	if i := slices.IndexFunc(entries, isRestore); i >= 0 {
		return slices.Concat(s.commitAll(entries[:i]), []error{s.restore(entries[i])}, s.commitAll(entries[i+1:]))
	}
	errs := make([]error, len(entries))
	batch := s.expected.Swap(nil)
	if batch != nil && len(entries) == 1 && s.Err() == nil && batch.base == s.Current().Index() && bytes.Equal(batch.Entry, entries[0]) {
		s.replayer = nil
	} else {
		if s.replayer == nil {
			s.replayer = NewWriter(s.Current())
		}
		for i, entry := range entries {
			errs[i] = s.replay(entry)
		}
		if s.replayer.Index() == s.Current().Index() {
			return errs
		}
		batch = s.replayer.Seal()
	}
	s.events.add(batch.Index(), batch.events)
	s.publish(batch.after, batch.topics)
	return errs
}

func (s *Store) replay(entry []byte) error {
	if err := s.Err(); err != nil {
		return err
	}
	base, changes, err := decodeEntry(&s.decoder, entry)
	if err != nil {
		return s.stop(err)
	}
	if base != s.replayer.Index() {
		return ErrOutOfOrder
	}
	for _, c := range changes {
		s.replayer.apply(c.time, c.commands)
	}
	return nil
}

func (s *Store) restore(entry []byte) error {
	if err := s.Err(); err != nil {
		return err
	}
	snapshot, err := restored(s.Current(), entry)
	if err != nil {
		return s.stop(err)
	}
	s.Replace(snapshot)
	return nil
}

func (s *Store) stop(cause error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = cause
	return cause
}

// Err returns why the store has stopped, or nil. It stops for good at an entry
// that it cannot read, since skipping one would silently lose what follows.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// Replace makes a snapshot the committed state, and wakes everyone.
func (s *Store) Replace(snapshot *Snapshot) {
	s.replayer = nil
	s.events.reset(snapshot.Index())
	s.current.Store(snapshot)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.watches {
		close(w.changed)
	}
	clear(s.watches)
}
