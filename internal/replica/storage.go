package replica

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/internal/keyring"
)

// storage is all that a server keeps, in its data folder or else in memory.
type storage struct {
	self      identity // as it was found
	log       raft.LogStore
	stable    raft.StableStore
	snapshots raft.SnapshotStore
	disk      *diskLog // nil in memory
	keys      *keyring.Ring
	closers   closers
}

// cachedEntries is enough for a leader to send its latest, and name it when idle, without reading it back.
const cachedEntries = 4

// openStorage also loads the latest snapshot. It changes nothing in a folder that it finds damaged or too new.
func openStorage(dir string, fsm raft.FSM, logger hclog.Logger) (*storage, error) {
	if dir == "" {
		memory := raft.NewInmemStore()
		return &storage{self: newIdentity(), log: memory, stable: memory, snapshots: raft.NewInmemSnapshotStore(), keys: &keyring.Ring{}}, nil
	}
	self, unlock, err := claimDataDir(dir)
	if err != nil {
		return nil, err
	}
	s := &storage{self: self, closers: closers{unlock}}
	if err := s.open(dir, fsm, logger); err != nil {
		if errors.As(err, new(damage)) {
			err = fmt.Errorf("%w\nNothing has been changed. Move the data directory aside and start the server on an empty one; "+
				"it will catch up from its peers, or can be given a snapshot to restore", err)
		}
		return nil, errors.Join(err, s.closers.close())
	}
	return s, nil
}

func (s *storage) open(dir string, fsm raft.FSM, logger hclog.Logger) (err error) {
	if s.keys, err = keyring.Load(filepath.Join(dir, keyringFile), writeDurably); err != nil {
		return err
	}
	walDir := filepath.Join(dir, walFolder)
	meta, err := loadLogMeta(walDir)
	if err != nil {
		return err
	}
	// A member that has forgotten its log and its votes could undo what was acknowledged.
	if len(meta.current().Log.Segments) == 0 && s.self.ClusterID != "" {
		return damaged(walDir, "its log is missing")
	}
	snapshots, err := openDiskSnapshots(dir, meta, logger)
	if err != nil {
		return err
	}
	if err := snapshots.restoreLatest(fsm); err != nil {
		return err
	}
	if s.disk, err = openDiskLog(walDir, meta, wal.DefaultSegmentSize, logger); err != nil {
		return err
	}
	s.closers, s.stable, s.snapshots = append(s.closers, s.disk.close), s.disk, snapshots
	cache, err := raft.NewLogCache(cachedEntries, s.disk)
	if err != nil {
		return err
	}
	s.log = cachedLog{cache, s.disk}
	if s.self.FormatVersion < codec.FormatVersion { // From here on, older releases must keep out.
		s.self.FormatVersion = codec.FormatVersion
		err = s.self.save(dir)
	}
	return errors.Join(err, snapshots.discardUnfinished(), snapshots.recordLatest())
}

// cachedLog gives the cause of a failed write as it is, where raft's cache would quote it in words of its own.
type cachedLog struct {
	*raft.LogCache
	disk *diskLog
}

func (c cachedLog) StoreLogs(records []*raft.Log) error {
	err := c.LogCache.StoreLogs(records)
	if last := c.disk.failure.Load(); err != nil && last != nil {
		return last.cause
	}
	return err
}

// damage is a file that does not hold what was written to it.
type damage struct{ path, how string }

func damaged(path, how string) error { return damage{path, how} }

func (d damage) Error() string { return d.path + " is damaged: " + d.how }

// closers is what has been opened, in order.
type closers []func() error

func (c closers) close() (err error) {
	for _, closer := range slices.Backward(c) {
		err = errors.Join(err, closer())
	}
	return err
}
