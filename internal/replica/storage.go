package replica

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/metadb"

	"github.com/drover-sched/drover/internal/keyring"
)

// storage is all that a server keeps, in its data folder or else in memory.
type storage struct {
	self      identity // as it was found
	log       raft.LogStore
	stable    raft.StableStore
	snapshots raft.SnapshotStore
	keys      *keyring.Ring
	closers   closers
}

// cachedEntries is enough for a leader to send its latest, and name it when idle, without reading it back.
const cachedEntries = 4

func openStorage(dir string, logger hclog.Logger) (*storage, error) {
	if dir == "" {
		memory := raft.NewInmemStore()
		return &storage{self: newIdentity(), log: memory, stable: memory, snapshots: raft.NewInmemSnapshotStore(), keys: &keyring.Ring{}}, nil
	}
	self, unlock, err := claimDataDir(dir)
	if err != nil {
		return nil, err
	}
	s := &storage{self: self, closers: closers{unlock}}
	if err := s.open(dir, logger); err != nil {
		return nil, errors.Join(err, s.closers.close())
	}
	return s, nil
}

func (s *storage) open(dir string, logger hclog.Logger) (err error) {
	if s.keys, err = keyring.Load(filepath.Join(dir, keyringFile), writeDurably); err != nil {
		return err
	}
	if s.snapshots, err = raft.NewFileSnapshotStoreWithLogger(dir, 2, logger); err != nil {
		return err
	}
	walDir := filepath.Join(dir, walFolder)
	// A member that has forgotten its log and its votes could undo what was acknowledged.
	if files, _ := fs.Glob(os.DirFS(walDir), "*.wal"); len(files) == 0 && s.self.ClusterID != "" {
		return fmt.Errorf("cannot start raft: its log is missing from %s; restore the data folder from a backup, or remove it to start afresh", walDir)
	}
	if err := errors.Join(os.MkdirAll(walDir, 0o700), syncFolder(dir)); err != nil {
		return err
	}
	meta := &metadb.BoltMetaDB{} // The log's own Close leaves this open, and locked against the next server.
	s.closers = append(s.closers, meta.Close)
	log, err := wal.Open(walDir, wal.WithLogger(logger), wal.WithMetaStore(meta))
	if err != nil {
		return fmt.Errorf("cannot open the log in %s: %w", walDir, err)
	}
	s.closers, s.stable = append(s.closers, log.Close), log
	s.log, err = raft.NewLogCache(cachedEntries, log)
	return err
}

// closers is what has been opened, in order.
type closers []func() error

func (c closers) close() (err error) {
	for _, closer := range slices.Backward(c) {
		err = errors.Join(err, closer())
	}
	return err
}
