package replica

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/metadb"

	"github.com/drover-sched/drover/internal/atomicfile"
)

// diskLog is raft's log, term and vote, in raft-wal, on a disk that may fail.
//
//  1. It opens only if it has all that it ever reported as written.
//  2. A write that fails leaves no trace, and the next starts afresh. So writes resume once they can.
//  3. Once it has found damage it takes no more writes. See [diskLog.GetLog].
//  4. It gives raft none of the errors at which raft panics.
type diskLog struct {
	dir          string
	segmentBytes int
	logger       hclog.Logger
	meta         *logMeta
	mark         logMark

	swapping sync.RWMutex // is held to read log, and with writing to replace it
	log      *wal.WAL

	writing sync.Mutex
	stale   bool // a write has failed, after which raft-wal takes no other
	cut     bool // raft has cut the end off, and is yet to write what replaces it

	failure atomic.Pointer[failure] // until records are next written
	damage  atomic.Pointer[error]
}

type failure struct {
	cause error
	at    time.Time
}

func openDiskLog(dir string, meta *logMeta, segmentBytes int, logger hclog.Logger) (*diskLog, error) {
	sound, err := checkLog(dir, meta.current().Log.Segments)
	if err != nil {
		return nil, err
	}
	l := &diskLog{dir: dir, segmentBytes: segmentBytes, logger: logger, meta: meta}
	if err := errors.Join(os.MkdirAll(dir, 0o700), atomicfile.SyncDir(filepath.Dir(dir))); err != nil {
		return nil, err
	}
	if l.log, err = l.openAt(sound); err != nil {
		return nil, fmt.Errorf("cannot open the log: %w", err)
	}
	_ = os.Remove(filepath.Join(dir, metadb.FileName)) // If there is one, meta now stands in its place.
	if l.mark, err = openMark(filepath.Join(dir, markFile), readMark(filepath.Join(dir, markFile))); err != nil {
		return nil, errors.Join(err, l.log.Close())
	}
	return l, nil
}

// openAt opens the log with only so much of its last segment.
func (l *diskLog) openAt(sound extent) (*wal.WAL, error) {
	if segments := l.meta.current().Log.Segments; len(segments) > 0 {
		if err := wipeRest(segmentPath(l.dir, segments[len(segments)-1]), sound.bytes); err != nil {
			return nil, err
		}
	}
	if err := l.meta.change(func(r *metaRecord) { finishSealing(&r.Log, sound) }); err != nil {
		return nil, err
	}
	return wal.Open(l.dir, wal.WithLogger(l.logger), wal.WithMetaStore(l.meta),
		wal.WithSegmentFiler(newSegmentFiler(l.dir)), wal.WithSegmentSize(l.segmentBytes))
}

// reopen puts the log back as it was before a write failed. l.writing is held.
func (l *diskLog) reopen() error {
	if err := l.meta.change(func(*metaRecord) {}); err != nil { // While the disk is full, this spares it the scan.
		return err
	}
	last := l.settle()
	segments := l.meta.current().Log.Segments
	tail := segments[len(segments)-1]
	sound, err := soundExtent(segmentPath(l.dir, tail), tail, last)
	if err != nil {
		return err
	}
	if sound.lastIndex < last {
		return l.condemn(damaged(segmentPath(l.dir, tail), fmt.Sprintf("record %d fails its checksum", sound.lastIndex+1)))
	}
	fresh, err := l.openAt(sound)
	if err != nil {
		return err
	}
	l.swapping.Lock()
	defer l.swapping.Unlock()
	old := l.log
	l.log, l.stale = fresh, false
	return old.Close()
}

// settle returns the last index, once raft-wal is not beginning a new segment in the
// background. Only an append waits for that, so it makes one that is then refused.
func (l *diskLog) settle() (last uint64) {
	if last, _ = l.log.LastIndex(); last > 0 { // It fails only when closed.
		_ = l.log.StoreLog(&raft.Log{Index: last})
	}
	return last
}

// write runs a change to the log, first reopening it if an earlier one failed. Every change goes through it.
func (l *diskLog) write(do func() error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.writeLocked(do)
}

func (l *diskLog) writeLocked(do func() error) error {
	if err := l.err(); err != nil {
		return err
	}
	var err error
	if !l.stale {
		err = do()
	}
	if l.stale || errors.Is(err, wal.ErrSealed) { // It had failed to begin a segment.
		if err = l.reopen(); err == nil {
			err = do()
		}
	}
	if err != nil {
		l.stale = true
		l.fail(err)
	}
	return err
}

func (l *diskLog) fail(cause error) {
	if l.failure.Swap(&failure{cause, time.Now()}) == nil {
		l.logger.Error("cannot write to the data directory; this server takes no writes until it can", "cause", cause)
	}
}

// condemn records damage, after which the log takes no more writes, and returns the cause.
func (l *diskLog) condemn(cause error) error {
	if l.damage.CompareAndSwap(nil, &cause) {
		l.logger.Error("this server has stopped taking part in the log", "cause", cause)
	}
	return cause
}

// err returns the damage that has been found, or nil.
func (l *diskLog) err() error {
	if err := l.damage.Load(); err != nil {
		return *err
	}
	return nil
}

func (l *diskLog) StoreLog(record *raft.Log) error { return l.StoreLogs([]*raft.Log{record}) }

func (l *diskLog) StoreLogs(records []*raft.Log) error {
	stamped := make([]*raft.Log, len(records))
	for i, record := range records {
		if !isIntact(record) {
			return fmt.Errorf("record %d arrived damaged", record.Index)
		}
		stamped[i] = stamp(record)
	}
	return l.write(func() error {
		if err := l.append(stamped); err != nil {
			if l.cut { // Raft now takes the log for longer than it is.
				return l.condemn(fmt.Errorf("%w; restart the server once that is mended", err))
			}
			return err
		}
		if l.cut = false; l.failure.Swap(nil) != nil {
			l.logger.Warn("the data directory can be written to again")
		}
		_ = l.mark.raise(records[len(records)-1].Index) // They are durable, and a mark that lags does no harm.
		return nil
	})
}

func (l *diskLog) append(records []*raft.Log) error {
	// A stop just after a leader's snapshot was installed leaves the log that it replaces.
	last, _ := l.log.LastIndex()
	if before := records[0].Index - 1; 0 < last && last < before && before <= l.meta.current().Snapshot.Index {
		if err := l.deleteRange(0, last); err != nil {
			return err
		}
	}
	return l.log.StoreLogs(records)
}

// DeleteRange keeps a log that goes on from the latest snapshot. Raft clears the log whenever it
// installs one, even of records past it, which it has acknowledged and still counts on.
func (l *diskLog) DeleteRange(from, to uint64) error {
	return l.write(func() error {
		if latest := l.meta.current().Snapshot; from <= latest.Index && latest.Index < to && l.holdsEndOf(latest) {
			return nil
		}
		return l.deleteRange(from, to)
	})
}

func (l *diskLog) holdsEndOf(snapshot snapshotRef) bool {
	var record raft.Log
	return l.read(snapshot.Index, &record) == nil && snapshot.endsWith(&record)
}

func (l *diskLog) deleteRange(from, to uint64) error {
	last := l.settle()
	first, _ := l.log.FirstIndex()
	takesEnd := from <= last && last <= to
	if takesEnd {
		var kept uint64
		if first < from {
			kept = from - 1
		}
		if err := l.mark.lower(kept); err != nil {
			return err
		}
	}
	err := l.log.DeleteRange(from, to)
	l.cut = l.cut || err == nil && takesEnd && last > l.meta.current().Snapshot.Index
	return err
}

func (l *diskLog) FirstIndex() (uint64, error) {
	l.swapping.RLock()
	defer l.swapping.RUnlock()
	return l.log.FirstIndex()
}

func (l *diskLog) LastIndex() (uint64, error) {
	l.swapping.RLock()
	defer l.swapping.RUnlock()
	return l.log.LastIndex()
}

// IsMonotonic tells raft to leave no gaps.
func (*diskLog) IsMonotonic() bool { return true }

func (l *diskLog) Get(key []byte) ([]byte, error) { return l.meta.GetStable(key) }

func (l *diskLog) Set(key, value []byte) error {
	return l.write(func() error { return l.meta.SetStable(key, value) })
}

func (l *diskLog) GetUint64(key []byte) (uint64, error) {
	if value, _ := l.Get(key); len(value) == 8 {
		return binary.LittleEndian.Uint64(value), nil
	}
	return 0, nil
}

// SetUint64 never fails for the term, as raft would panic. A term binds a server only
// once it votes or stores a record in it, and neither succeeds until the term is written.
func (l *diskLog) SetUint64(key []byte, number uint64) error {
	if known, _ := l.GetUint64(key); known == number && string(key) == termKey {
		return nil
	}
	value := binary.LittleEndian.AppendUint64(nil, number)
	if string(key) != termKey {
		return l.Set(key, value)
	}
	l.writing.Lock() // Raft's heartbeats set the term too, and no record may slip in between these two.
	defer l.writing.Unlock()
	l.meta.promise(termKey, value)
	_ = l.writeLocked(func() error { return l.meta.SetStable(key, value) }) // It has noted the failure.
	return nil
}

func (l *diskLog) close() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.settle()
	l.damage.CompareAndSwap(nil, new(wal.ErrClosed)) // A late heartbeat must not open it again.
	return errors.Join(l.log.Close(), l.mark.close())
}
