package replica

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/drover-sched/drover/internal/backup"
	"github.com/drover-sched/drover/state"
)

// Survivor is the data folder of a stopped server, whose cluster has lost its quorum for good.
type Survivor struct {
	ServerID, ClusterID string
	// Of several survivors, the one with the highest term, and then index, has the most.
	LastTerm, LastIndex uint64
	LastWrite           time.Time
	Members             []raft.Server
	Interrupted         bool // an earlier recovery was not finished

	dir     string
	storage *storage
	store   *state.Store
	fsm     *partsFSM
}

// OpenSurvivor locks a data folder, and reads all of it.
func OpenSurvivor(dir string) (*Survivor, error) {
	if _, err := readIdentity(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a server's data directory: it has no %s", dir, identityFile)
	}
	s := &Survivor{dir: dir, store: state.NewStore()}
	s.fsm = &partsFSM{BatchingFSM: s.store.FSM(), applied: func(int) {}}
	var err error
	if s.storage, err = openStorage(dir, s.fsm, hclog.NewNullLogger()); err != nil {
		return nil, err
	}
	self := s.storage.self
	s.ServerID, s.ClusterID, s.Interrupted = self.ServerID, self.ClusterID, self.Recovering
	if err := s.replay(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// replay applies the whole log, as there is no knowing how much of it was committed.
func (s *Survivor) replay() error {
	snapshots, err := s.storage.snapshots.List()
	if err != nil {
		return err
	}
	if len(snapshots) > 0 {
		latest := snapshots[0]
		file, err := os.Stat(filepath.Join(s.dir, snapshotFolder, latest.ID, snapshotStateFile))
		if err != nil {
			return err
		}
		s.LastTerm, s.LastIndex, s.LastWrite, s.Members = latest.Term, latest.Index, file.ModTime(), latest.Configuration.Servers
	}
	last, err := s.storage.log.LastIndex()
	for err == nil && s.LastIndex < last {
		err = s.replayNext()
	}
	if err == nil && s.LastIndex == 0 {
		return fmt.Errorf("the server of %s never joined a cluster, so it has nothing to recover", s.dir)
	}
	return err
}

func (s *Survivor) replayNext() error {
	var record raft.Log
	if err := s.storage.log.GetLog(s.LastIndex+1, &record); err != nil {
		return fmt.Errorf("cannot read record %d of the log: %w", s.LastIndex+1, err)
	}
	s.fsm.Apply(&record)
	if s.LastTerm, s.LastIndex = record.Term, record.Index; !record.AppendedAt.IsZero() {
		s.LastWrite = record.AppendedAt
	}
	if record.Type == raft.LogConfiguration {
		s.Members = raft.DecodeConfiguration(record.Data).Servers
	}
	return errors.Join(s.storage.disk.err(), s.fsm.err(), s.store.Err())
}

// Recover makes the server the only member of a new cluster, whose ID it returns. The
// folder is marked meanwhile, so that if it is interrupted no server starts until it is run again.
func (s *Survivor) Recover() (clusterID string, _ error) {
	self := s.storage.self
	self.ClusterID, self.Recovering = newID(), true
	if err := self.save(s.dir); err != nil {
		return "", err
	}
	// Nodes may have seen changes that this server missed.
	s.store.Replace(s.store.Current().SkipTo(backup.IndexAfter(s.store.Current().Index(), time.Since(s.LastWrite))))

	config := raft.DefaultConfig()
	config.LocalID, config.Logger = raft.ServerID(s.ServerID), hclog.NewNullLogger()
	address, transport := raft.NewInmemTransport(raft.ServerAddress(s.ServerID)) // It corrects its address when it leads.
	alone := raft.Configuration{Servers: []raft.Server{{ID: config.LocalID, Address: address}}}
	if err := raft.RecoverCluster(config, replayedFSM{s.store.FSM()}, s.storage.log, s.storage.stable, s.storage.snapshots, transport, alone); err != nil {
		return "", fmt.Errorf("cannot recover %s: %w", s.dir, err)
	}
	self.Recovering = false
	return self.ClusterID, self.save(s.dir)
}

// replayedFSM has had all that raft would give it.
type replayedFSM struct{ raft.FSM }

func (replayedFSM) Apply(*raft.Log) any         { return nil }
func (replayedFSM) Restore(io.ReadCloser) error { return nil }

// Close unlocks the folder.
func (s *Survivor) Close() error { return s.storage.closers.close() }
