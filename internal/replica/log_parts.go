package replica

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/drover-sched/drover/state"
)

// A batch goes into raft's log in one part or, if it is large, in several:
// raft-wal would write a record over 64 MiB, and then never read it back. Nor
// does it check old records, so each part's Extensions hold its number, the
// number of parts and a CRC-32C of those two and its data, in 4 bytes each.
const (
	maxPartBytes    = 16 << 20
	partHeaderBytes = 12
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(numbers, data []byte) uint32 {
	return crc32.Update(crc32.Checksum(numbers, castagnoli), castagnoli, data)
}

func newPart(number, count int, data []byte) raft.Log {
	header := binary.BigEndian.AppendUint32(make([]byte, 0, partHeaderBytes), uint32(number))
	header = binary.BigEndian.AppendUint32(header, uint32(count))
	return raft.Log{Data: data, Extensions: binary.BigEndian.AppendUint32(header, checksum(header, data))}
}

// isIntact reports whether a part passes its checksum. Raft's own records have none.
func isIntact(part *raft.Log) bool {
	header := part.Extensions
	return part.Type != raft.LogCommand ||
		len(header) >= partHeaderBytes && binary.BigEndian.Uint32(header[8:]) == checksum(header[:8], part.Data)
}

// partsFSM checks and joins parts for the state machine behind it. It stops for
// good at a damaged one, since skipping it would silently lose what follows.
type partsFSM struct {
	raft.BatchingFSM
	applied func(bytes int)

	pending []byte // the parts so far of an entry that has more
	damage  atomic.Pointer[error]
	// postponed is set when a snapshot is refused with errHalfWritten. Raft passes on only an error's text.
	postponed atomic.Bool
}

func (f *partsFSM) err() error {
	if err := f.damage.Load(); err != nil {
		return *err
	}
	return nil
}

func (f *partsFSM) Apply(part *raft.Log) any { return f.ApplyBatch([]*raft.Log{part})[0] }

// ApplyBatch gives an entry's response as that of its last part.
func (f *partsFSM) ApplyBatch(parts []*raft.Log) []any {
	var entries []*raft.Log
	var lastParts []int
	responses := make([]any, len(parts))
	for i, part := range parts {
		entry, err := f.join(part)
		if responses[i] = err; entry != nil {
			entries, lastParts = append(entries, &raft.Log{Type: raft.LogCommand, Data: entry}), append(lastParts, i)
			f.applied(len(entry))
		}
	}
	if entries == nil {
		return responses
	}
	for i, response := range f.BatchingFSM.ApplyBatch(entries) {
		responses[lastParts[i]] = response
	}
	return responses
}

// join returns the entry that a part completes, or nil. One whose writer never
// finished it was not acknowledged, and is dropped when the next begins.
func (f *partsFSM) join(part *raft.Log) ([]byte, error) {
	if part.Type != raft.LogCommand || f.err() != nil {
		return nil, f.err()
	}
	header := part.Extensions
	if !isIntact(part) {
		f.damage.Store(new(fmt.Errorf("record %d of the log is damaged: it fails its checksum", part.Index)))
		return nil, f.err()
	}
	number, count := binary.BigEndian.Uint32(header), binary.BigEndian.Uint32(header[4:])
	if number == 0 {
		f.pending = nil
	}
	switch {
	case int(number)*maxPartBytes != len(f.pending): // Another leader has written since its first part.
		return nil, state.ErrOutOfOrder
	case count == 1:
		return part.Data, nil
	case number == 0:
		f.pending = make([]byte, 0, int(count)*maxPartBytes)
	}
	if f.pending = append(f.pending, part.Data...); number+1 < count {
		return nil, nil
	}
	entry := f.pending
	f.pending = nil
	return entry, nil
}

// Restore forgets a half-written entry, which the snapshot is past.
func (f *partsFSM) Restore(snapshot io.ReadCloser) error {
	f.pending = nil
	return f.BatchingFSM.Restore(snapshot)
}

var errHalfWritten = errors.New("a large entry is half written")

// Snapshot refuses while the state lacks something that raft would then drop from the log.
func (f *partsFSM) Snapshot() (raft.FSMSnapshot, error) {
	if f.pending != nil {
		f.postponed.Store(true)
		return nil, errHalfWritten
	}
	if err := f.err(); err != nil {
		return nil, err
	}
	return f.BatchingFSM.Snapshot()
}
