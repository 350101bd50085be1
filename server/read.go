package server

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

const (
	defaultWait = 5 * time.Minute
	maxWait     = 10 * time.Minute
)

// Read returns the whole committed state, once a topic has changed as the wait
// asks, and the topic's index. It costs nothing to take or to keep consistent,
// and serves any question that the other queries do not. Its records are shared
// with the server and with every other reader, and must not be changed.
//
// Like every query it is linearizable, unless the wait allows a stale answer: it
// shows each write that any server had acknowledged or shown when it was called.
// Even a stale answer needs the server to have caught up once since it started.
func (s *Server) Read(ctx context.Context, topic state.Topic, wait structs.Wait) (*state.Snapshot, uint64, error) {
	if err := s.prepareToRead(ctx, wait); err != nil {
		return nil, 0, err
	}
	snapshot := s.store.Current()
	index := snapshot.IndexOf(topic)
	if index <= wait.After {
		waiting, cancel := context.WithTimeout(ctx, min(cmp.Or(wait.Timeout, defaultWait), maxWait))
		defer cancel()
		defer context.AfterFunc(s.closing, cancel)()
		snapshot = s.store.Wait(waiting, topic, wait.After)
		index = snapshot.IndexOf(topic)
	}
	if s.closing.Err() != nil {
		return nil, 0, errClosing
	}
	if err := cmp.Or(ctx.Err(), gate.Again(ctx, snapshot)); err != nil {
		return nil, 0, err
	}
	return snapshot, index, nil
}

// query answers from the state that [Server.Read] returns. The index comes with the
// answer's error too, so that a caller can wait for a record that does not exist yet.
func query[T any](
	ctx context.Context, s *Server, topic state.Topic, wait structs.Wait, answer func(*state.Snapshot) (T, error),
) (value T, index uint64, err error) {
	snapshot, index, err := s.Read(ctx, topic, wait)
	if err == nil {
		value, err = answer(snapshot)
	}
	return value, index, err
}

func found[T any](record *T, kind, id string) (*T, error) {
	if record == nil {
		return nil, structs.ErrNotFound.Withf("%s %q not found", kind, id)
	}
	return record, nil
}

// chosenFrom collects the records that pass a test.
func chosenFrom[T any](all iter.Seq[T], chosen func(T) bool) (records []T) {
	for record := range all {
		if chosen(record) {
			records = append(records, record)
		}
	}
	return records
}
