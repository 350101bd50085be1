package state

import (
	"errors"
	"io"

	"github.com/hashicorp/raft"
)

// FSM returns the store as raft's state machine. The response to each entry is
// the error from [Store.Commit].
func (s *Store) FSM() raft.BatchingFSM { return fsm{s} }

type fsm struct{ store *Store }

func (f fsm) Apply(entry *raft.Log) any { return f.store.Commit(entry.Data) }

func (f fsm) ApplyBatch(entries []*raft.Log) []any {
	var commands [][]byte
	for _, entry := range entries {
		if entry.Type == raft.LogCommand {
			commands = append(commands, entry.Data)
		}
	}
	errs, responses := f.store.commitAll(commands), make([]any, len(entries))
	for i, entry := range entries {
		if entry.Type == raft.LogCommand {
			responses[i], errs = errs[0], errs[1:]
		}
	}
	return responses
}

func (f fsm) Snapshot() (raft.FSMSnapshot, error) {
	// A stopped store has skipped entries, which raft would drop after a snapshot.
	return fsmSnapshot{f.store.Current()}, f.store.Err()
}

func (f fsm) Restore(source io.ReadCloser) error {
	snapshot, err := Load(source)
	if err == nil {
		f.store.Replace(snapshot)
	}
	return err
}

type fsmSnapshot struct{ snapshot *Snapshot }

func (f fsmSnapshot) Persist(sink raft.SnapshotSink) error {
	if err := f.snapshot.Save(sink); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (fsmSnapshot) Release() {}
