package state

import (
	"bytes"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/drover-sched/drover/internal/codec"
)

// ErrOutOfOrder refuses an entry that was built on some other state than the
// one it follows in the log, as after a failed commit. It changes nothing.
var ErrOutOfOrder = errors.New("the log entry does not follow the committed state")

// Store holds the committed state, and is raft's state machine.
//
//  1. Readers see only committed state, and whole entries: a commit swaps one
//     immutable [Snapshot] for the next.
//  2. An entry names the index of the state that it was built on, and changes
//     nothing if it follows any other. So nothing that a deposed leader
//     decided can be applied later.
//  3. An entry that cannot be read stops the store for good; see [Store.Err].
//  4. No reader can hold up a commit. Waiters are woken by closing a channel,
//     and events are pulled from a bounded log.
//
// Any goroutine may read it and wait on it. [Store.Commit] and [Store.Replace]
// must be called by one goroutine at a time, normally raft's through [Store.FSM].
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

// NewStore returns the store of a new cluster.
func NewStore() *Store {
	s := &Store{watches: map[Topic]*watch{}}
	s.current.Store(Empty())
	return s
}

// Current returns the committed state.
func (s *Store) Current() *Snapshot { return s.current.Load() }

// Expect is an optimisation for a leader, which calls it with a batch that it is
// about to propose. If that entry is the next to commit, the store adopts the
// state that the writer has already built instead of applying it a second time.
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
