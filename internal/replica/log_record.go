package replica

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/raft"
)

// A record may be damaged while the server runs, and raft-wal does not check what it
// reads. So on disk each one's Extensions end with a stamp: a CRC-32C of what the
// checksum of a part leaves out. The first folders of format 1 have none.
const stampBytes = 4

func stampOf(record *raft.Log) uint32 {
	fields := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte{byte(record.Type)}, record.Index), record.Term)
	if record.Type == raft.LogCommand {
		return checksum(fields, record.Extensions)
	}
	return checksum(fields, record.Data)
}

func stamp(record *raft.Log) *raft.Log {
	stamped := *record
	stamped.Extensions = binary.BigEndian.AppendUint32(slices.Clip(record.Extensions), stampOf(record))
	return &stamped
}

// unstamp reports whether the stamp was right.
func unstamp(record *raft.Log) bool {
	stamped, end := record.Extensions, len(record.Extensions)-stampBytes
	if end != 0 && end != partHeaderBytes {
		return len(stamped) == 0 || len(stamped) == partHeaderBytes
	}
	record.Extensions = stamped[:end]
	return binary.BigEndian.Uint32(stamped[end:]) == stampOf(record)
}

// GetLog gives a blank record in place of one that it cannot read, as raft would
// panic at an error. The blank stops the state machine, matches no leader's term,
// and is never sent: see [quarantine].
func (l *diskLog) GetLog(index uint64, record *raft.Log) error {
	switch err := l.read(index, record); {
	case err == nil:
		return nil
	case !errors.Is(err, raft.ErrLogNotFound):
		_ = l.condemn(damaged(l.pathOf(index), fmt.Sprintf("record %d cannot be read: %v", index, err)))
	case l.err() == nil:
		return raft.ErrLogNotFound
	}
	*record = raft.Log{Index: index, Type: raft.LogCommand}
	return nil
}

var errChecksum = errors.New("it fails its checksum")

func (l *diskLog) read(index uint64, record *raft.Log) (err error) {
	l.swapping.RLock()
	defer l.swapping.RUnlock()
	defer func() {
		if recover() != nil { // Raft-wal's decoder does, at a damaged length.
			err = errChecksum
		}
	}()
	if err = l.log.GetLog(index, record); err == nil && (record.Index != index || !unstamp(record) || !isIntact(record)) {
		return errChecksum
	}
	return err
}

func (l *diskLog) pathOf(index uint64) string {
	for _, info := range slices.Backward(l.meta.current().Log.Segments) {
		if info.BaseIndex <= index {
			return segmentPath(l.dir, info)
		}
	}
	return l.dir
}
