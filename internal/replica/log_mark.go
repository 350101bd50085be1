package replica

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
)

// logMark is a file that holds an index which the log is known to have reached (8
// bytes), and its checksum (4). It tells a last write that was torn, and so never
// acknowledged, from one that has since been damaged or cut off.
//
// It is raised after the log's fsync and without one of its own, so it costs a write
// almost nothing. After a power cut it may be behind, but it is never ahead.
type logMark struct{ file *os.File }

const markBytes = 12

// readMark returns 0 for a mark that is missing or damaged, which proves nothing.
func readMark(path string) uint64 {
	data, _ := os.ReadFile(path)
	if len(data) != markBytes || binary.BigEndian.Uint32(data[8:]) != crc32.Checksum(data[:8], castagnoli) {
		return 0
	}
	return binary.BigEndian.Uint64(data)
}

func openMark(path string, index uint64) (logMark, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return logMark{}, err
	}
	m := logMark{file}
	if err := errors.Join(m.raise(index), file.Truncate(markBytes)); err != nil {
		return logMark{}, errors.Join(err, file.Close())
	}
	return m, nil
}

func (m logMark) raise(index uint64) error {
	data := binary.BigEndian.AppendUint64(make([]byte, 0, markBytes), index)
	_, err := m.file.WriteAt(binary.BigEndian.AppendUint32(data, crc32.Checksum(data, castagnoli)), 0)
	return err
}

// lower must succeed before the log is cut.
func (m logMark) lower(index uint64) error { return errors.Join(m.raise(index), m.file.Sync()) }

func (m logMark) close() error { return errors.Join(m.file.Sync(), m.file.Close()) }
