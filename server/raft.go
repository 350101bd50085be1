package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/metadb"

	"github.com/drover-sched/drover/state"
)

// raftLog is raft with its storage: a cluster of one.
type raftLog struct {
	id      string
	raft    *raft.Raft
	store   *state.Store
	fsm     *partsFSM
	logger  hclog.Logger
	closers []func() error

	snapshotBytes int64
	unsaved       atomic.Int64 // bytes of log since the last snapshot
	grown         chan struct{}
}

type raftStorage struct {
	log       raft.LogStore
	stable    raft.StableStore
	snapshots raft.SnapshotStore
}

func openRaftLog(config Config, store *state.Store) (*raftLog, error) {
	l := &raftLog{
		id: "in-memory", store: store, logger: config.Logger.Named("raft"),
		snapshotBytes: int64(config.SnapshotBytes), grown: make(chan struct{}, 1),
	}
	l.fsm = &partsFSM{BatchingFSM: store.FSM(), applied: l.noteGrowth}
	storage, err := l.openStorage(config.DataDir)
	if err == nil {
		err = l.startRaft(storage)
	}
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

func (l *raftLog) openStorage(dir string) (raftStorage, error) {
	if dir == "" {
		memory := raft.NewInmemStore()
		return raftStorage{memory, memory, raft.NewInmemSnapshotStore()}, nil
	}
	id, unlock, err := claimDataDir(dir)
	if err != nil {
		return raftStorage{}, err
	}
	l.id, l.closers = id, append(l.closers, unlock)
	snapshots, err := raft.NewFileSnapshotStoreWithLogger(dir, 2, l.quietLogger())
	if err != nil {
		return raftStorage{}, err
	}
	walDir := filepath.Join(dir, walFolder)
	if err := errors.Join(os.MkdirAll(walDir, 0o700), syncFolder(dir)); err != nil {
		return raftStorage{}, err
	}
	meta := &metadb.BoltMetaDB{} // The log's own Close leaves this open, and locked against the next server.
	l.closers = append(l.closers, meta.Close)
	log, err := wal.Open(walDir, wal.WithLogger(l.quietLogger()), wal.WithMetaStore(meta))
	if err != nil {
		return raftStorage{}, fmt.Errorf("cannot open the log in %s: %w", walDir, err)
	}
	l.closers = append(l.closers, log.Close)
	return raftStorage{log, log, snapshots}, nil
}

// quietLogger keeps raft's account of a lone server's elections, which it
// words as warnings, for those who ask for debug output.
func (l *raftLog) quietLogger() hclog.Logger {
	if l.logger.IsDebug() {
		return l.logger
	}
	return errorsOnly{l.logger}
}

type errorsOnly struct{ hclog.Logger }

func (errorsOnly) Info(string, ...any) {}
func (errorsOnly) Warn(string, ...any) {}

func (l *raftLog) startRaft(storage raftStorage) (err error) {
	defer func() { // Raft panics at an entry that it cannot read.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("cannot start raft: its log or its latest snapshot is damaged or missing: %v", cause)
		}
	}()
	config := raft.DefaultConfig()
	config.LocalID, config.Logger = raft.ServerID(l.id), l.quietLogger()
	// A lone server has nobody to hear from, so it need not wait to lead.
	const lonely = 25 * time.Millisecond
	config.HeartbeatTimeout, config.LeaderLeaseTimeout = lonely, lonely
	config.SnapshotThreshold = math.MaxUint64 // Entries vary too much in size to go by their count.
	config.TrailingLogs = 64

	address, transport := raft.NewInmemTransport(raft.ServerAddress(l.id))
	started, err := raft.HasExistingState(storage.log, storage.stable, storage.snapshots)
	if err == nil && !started {
		members := raft.Configuration{Servers: []raft.Server{{ID: config.LocalID, Address: address}}}
		err = raft.BootstrapCluster(config, storage.log, storage.stable, storage.snapshots, transport, members)
	}
	if last, _ := storage.log.LastIndex(); err == nil && last == 0 { // Even after a snapshot, some of it is kept.
		err = errors.New("its log is missing; restore the data folder from a backup, or remove it to start afresh")
	}
	if err == nil {
		l.raft, err = raft.NewRaft(config, l.fsm, storage.log, storage.stable, storage.snapshots, transport)
	}
	if err != nil {
		return fmt.Errorf("cannot start raft: %w", err)
	}
	l.closers = append(l.closers, func() error { return l.raft.Shutdown().Error() })
	return nil
}

// awaitLeadership returns once this server leads, and its store has every committed entry.
func (l *raftLog) awaitLeadership(ctx context.Context) error {
	for l.raft.State() != raft.Leader {
		select {
		case <-l.raft.LeaderCh():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := l.raft.Barrier(0).Error(); err != nil {
		return fmt.Errorf("cannot write to the log: %w", err)
	}
	return errors.Join(l.fsm.err(), l.store.Err())
}

// commit makes a batch durable, and then visible.
func (l *raftLog) commit(batch *state.Batch) error {
	l.store.Expect(batch)
	for _, part := range splitEntry(batch.Entry) {
		future := l.raft.ApplyLog(part, 0)
		if err := future.Error(); err != nil {
			return err
		}
		if err, _ := future.Response().(error); err != nil {
			return err
		}
	}
	return nil
}

// By default the log may grow to about the size of the state. A snapshot any
// sooner would cost more to write than it saved a restart.
const (
	leastSnapshotBytes = 64 << 20
	bytesPerRecord     = 400
)

func (l *raftLog) snapshotThreshold() int64 {
	return cmp.Or(l.snapshotBytes, max(leastSnapshotBytes, bytesPerRecord*int64(l.store.Current().Records())))
}

func (l *raftLog) noteGrowth(bytes int) {
	if l.unsaved.Add(int64(bytes)) >= l.snapshotThreshold() {
		nudge(l.grown)
	}
}

// snapshotAsItGrows lets raft drop the log, each time there is enough of it.
func (l *raftLog) snapshotAsItGrows(ctx context.Context) {
	for awaitNudge(ctx, l.grown) {
		if l.unsaved.Load() < l.snapshotThreshold() {
			continue
		}
		unsaved := l.unsaved.Swap(0)
		if err := l.raft.Snapshot().Error(); err != nil && strings.Contains(err.Error(), halfWritten) { // Raft keeps only the text.
			l.unsaved.Add(unsaved) // The next entry asks again.
		} else if err != nil {
			l.logger.Error("cannot take a snapshot; the log keeps growing", "error", err)
		}
	}
}

func (l *raftLog) close() (err error) {
	for _, closer := range slices.Backward(l.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// nudge wakes the goroutine that waits on a channel of capacity 1, now or when it next waits.
func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// awaitNudge returns false once the context has ended.
func awaitNudge(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-signal:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
