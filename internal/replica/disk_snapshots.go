package replica

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// diskSnapshots is raft's own store, which passes over a snapshot that it cannot read
// in favour of an older one, or of none. So the latest is also recorded beside the log.
type diskSnapshots struct {
	*raft.FileSnapshotStore
	dir        string
	meta       *logMeta
	unreadable func(error) // is told of one that cannot be opened
}

// The layout of raft's store.
const (
	snapshotFolder    = "snapshots"
	snapshotMetaFile  = "meta.json"
	snapshotStateFile = "state.bin"
	unfinishedSuffix  = ".tmp"
	keptSnapshots     = 2
)

type snapshotRef struct {
	ID       string
	Index    uint64
	Checksum uint32 // of its meta.json, which has that of its state
}

// endsWith goes by the name that raft's store gives a snapshot: its term, its index and a time.
func (s snapshotRef) endsWith(record *raft.Log) bool {
	return strings.HasPrefix(s.ID, fmt.Sprintf("%d-%d-", record.Term, record.Index))
}

func openDiskSnapshots(dataDir string, meta *logMeta, logger hclog.Logger) (*diskSnapshots, error) {
	store, err := raft.NewFileSnapshotStoreWithLogger(dataDir, keptSnapshots, logger)
	return &diskSnapshots{store, filepath.Join(dataDir, snapshotFolder), meta, func(error) {}}, err
}

// restoreLatest loads the latest snapshot, if there is one, and changes nothing on disk.
func (s *diskSnapshots) restoreLatest(fsm raft.FSM) error {
	listed, err := s.List()
	if err != nil {
		return err
	}
	// There may be a later one, which a stop kept from being recorded.
	if want := s.meta.current().Snapshot; want.ID != "" && (len(listed) == 0 || listed[0].Index < want.Index) {
		return damaged(filepath.Join(s.dir, want.ID, snapshotMetaFile), "it is missing, or cannot be read")
	}
	if len(listed) == 0 {
		return nil
	}
	_, saved, err := s.Open(listed[0].ID)
	if err != nil {
		return err
	}
	defer saved.Close()
	if err := fsm.Restore(saved); err != nil {
		return fmt.Errorf("cannot load %s: %w", filepath.Join(s.dir, listed[0].ID, snapshotStateFile), err)
	}
	return nil
}

func (s *diskSnapshots) refer(id string, index uint64) (snapshotRef, error) {
	text, err := os.ReadFile(filepath.Join(s.dir, id, snapshotMetaFile))
	return snapshotRef{id, index, crc32.Checksum(text, castagnoli)}, err
}

// List fails if the description of the latest has been damaged, lest that be sent to a peer.
func (s *diskSnapshots) List() ([]*raft.SnapshotMeta, error) {
	want := s.meta.current().Snapshot
	if got, err := s.refer(want.ID, want.Index); want.ID != "" && err == nil && got != want {
		err := damaged(filepath.Join(s.dir, want.ID, snapshotMetaFile), errChecksum.Error())
		s.unreadable(err)
		return nil, err
	}
	return s.FileSnapshotStore.List()
}

func (s *diskSnapshots) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	meta, saved, err := s.FileSnapshotStore.Open(id)
	if err != nil {
		err = damaged(filepath.Join(s.dir, id, snapshotStateFile), err.Error())
		s.unreadable(err)
	}
	return meta, saved, err
}

func (s *diskSnapshots) Create(
	version raft.SnapshotVersion, index, term uint64, members raft.Configuration, membersIndex uint64, transport raft.Transport,
) (raft.SnapshotSink, error) {
	sink, err := s.FileSnapshotStore.Create(version, index, term, members, membersIndex, transport)
	if err != nil {
		return nil, err
	}
	finish := func() error {
		if err := sink.Close(); err != nil {
			return errors.Join(err, s.discard(sink.ID()+unfinishedSuffix))
		}
		return s.record(sink.ID(), index)
	}
	return diskSink{sink, s, sync.OnceValue(finish)}, nil
}

func (s *diskSnapshots) record(id string, index uint64) error {
	ref, err := s.refer(id, index)
	if err != nil {
		return err
	}
	return s.meta.change(func(r *metaRecord) {
		if index >= r.Snapshot.Index {
			r.Snapshot = ref
		}
	})
}

// recordLatest makes up for a stop between finishing a snapshot and recording it.
func (s *diskSnapshots) recordLatest() error {
	listed, err := s.List()
	if err != nil || len(listed) == 0 || listed[0].ID == s.meta.current().Snapshot.ID {
		return err
	}
	return s.record(listed[0].ID, listed[0].Index)
}

// discard frees a snapshot's space even if raft has left its file open, as it does on a full disk.
func (s *diskSnapshots) discard(name string) error {
	return errors.Join(unlessMissing(os.Truncate(filepath.Join(s.dir, name, snapshotStateFile), 0)), os.RemoveAll(filepath.Join(s.dir, name)))
}

// discardUnfinished is for when none is being written.
func (s *diskSnapshots) discardUnfinished() error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == unfinishedSuffix {
			err = errors.Join(err, s.discard(entry.Name()))
		}
	}
	return err
}

type diskSink struct {
	raft.SnapshotSink
	store  *diskSnapshots
	finish func() error
}

func (s diskSink) Close() error { return s.finish() }

func (s diskSink) Cancel() error {
	return errors.Join(s.SnapshotSink.Cancel(), s.store.discard(s.ID()+unfinishedSuffix))
}
