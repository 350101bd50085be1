package state

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/structs"
)

// Restore is a log entry that puts a backup in place of the whole state. It goes
// through the log like any other, so every server takes it at the same point or none does.
type Restore struct {
	LeastIndex uint64   // the restored state starts here or higher, above any index that a reader may hold
	LostKeys   []string // the variables that these sealed are left out
}

// In a restore's entry the index that it follows is 0, which no state has. Then come
// the length of the Restore (4 bytes), that in MessagePack, and a saved snapshot.
const restoreHeaderBytes = entryHeaderBytes + 4

// Header returns the start of the entry. The rest is what [Snapshot.Save] wrote.
func (r Restore) Header() []byte {
	header := codec.Append(make([]byte, restoreHeaderBytes), &r)
	header[0] = codec.FormatVersion
	binary.BigEndian.PutUint32(header[entryHeaderBytes:], uint32(len(header)-restoreHeaderBytes))
	return header
}

func isRestore(entry []byte) bool {
	return len(entry) >= restoreHeaderBytes && binary.BigEndian.Uint64(entry[1:]) == 0
}

// restored returns the state that a restore's entry makes of the present one.
func restored(present *Snapshot, entry []byte) (*Snapshot, error) {
	if err := checkFormat("a log entry", entry[0]); err != nil {
		return nil, err
	}
	length, rest := uint64(binary.BigEndian.Uint32(entry[entryHeaderBytes:])), entry[restoreHeaderBytes:]
	var r Restore
	if length > uint64(len(rest)) || codec.NewDecoder(rest[:length]).Decode(&r) != nil {
		return nil, errors.New("a log entry that restores a backup cannot be read")
	}
	backup, err := Load(bytes.NewReader(rest[length:]))
	if err != nil {
		return nil, err
	}
	w := NewWriter(backup)
	for variable := range backup.Variables(structs.VariableKey{Namespace: everyNamespace}) {
		if slices.Contains(r.LostKeys, variable.KeyID) {
			w.variables.delete(variable.VariableKey)
		}
	}
	for answer := range present.Answers() { // A request that is being repeated has still been applied.
		*w.answers.edit(answer.Slot) = answer
	}
	return w.Snapshot().SkipTo(max(r.LeastIndex, present.Index()+1)), nil
}

// SkipTo returns the same records at an index no lower than that given, and above
// their own. Every topic has changed at that index.
func (s *Snapshot) SkipTo(index uint64) *Snapshot {
	skipped := *s
	skipped.counters.LastIndex = max(index, s.counters.LastIndex+1)
	skipped.counters.Floor = skipped.counters.LastIndex
	return &skipped
}
