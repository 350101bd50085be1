package replica

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/hashicorp/raft-wal/segment"
	"github.com/hashicorp/raft-wal/types"
)

// Raft-wal gives each write a checksum, but looks only at the last, and takes the
// first frame that it cannot parse for the end of the log. This file reads its
// segments to check them all. A segment is a header, and frames that are padded to 8
// bytes: a type, 3 spare bytes, and a length or, in the frame that ends a write, its CRC.
const (
	segmentHeaderBytes = 32
	frameHeaderBytes   = 8
	scanBufferBytes    = 256 << 10
)

// extent is the part of a segment up to the end of some write.
type extent struct {
	bytes      int64
	lastIndex  uint64
	indexStart uint64 // of the table that seals the segment, or 0
}

func segmentPath(dir string, info types.SegmentInfo) string {
	return filepath.Join(dir, segment.FileName(info))
}

// checkLog reads every segment, and changes nothing. It returns the sound part of the last.
func checkLog(dir string, segments []types.SegmentInfo) (sound extent, err error) {
	for _, info := range segments {
		path, sealed := segmentPath(dir, info), !info.SealTime.IsZero()
		if sound, err = soundExtent(path, info, math.MaxUint64); err != nil {
			return sound, err
		}
		want := info.MaxIndex
		if !sealed {
			want = readMark(filepath.Join(dir, markFile))
		}
		if _, err := os.Stat(path); err != nil && sound.lastIndex < want {
			return sound, damaged(path, "it is missing")
		}
		rest, err := readRest(path, sound.bytes)
		if err != nil {
			return sound, err
		}
		if sound.lastIndex < want || !sealed && holdsAWrite(rest) {
			return sound, damaged(path, fmt.Sprintf("record %d, at byte %d, is cut short or fails its checksum, and it was not a torn write",
				sound.lastIndex+1, sound.bytes))
		}
	}
	return sound, nil
}

// soundExtent covers the writes before the first that is not whole, or goes beyond an index.
func soundExtent(path string, info types.SegmentInfo, upTo uint64) (extent, error) {
	sound := extent{lastIndex: info.BaseIndex - 1}
	file, err := os.Open(path)
	if err != nil {
		return sound, unlessMissing(err)
	}
	defer file.Close()
	scan := segmentScan{in: bufio.NewReaderSize(file, scanBufferBytes), extent: sound}
	err = scan.take(segmentHeaderBytes)
	for err == nil {
		if err = scan.nextWrite(); err != nil || scan.lastIndex > upTo {
			break
		}
		sound = scan.extent
	}
	if errors.Is(err, io.EOF) || errors.Is(err, types.ErrCorrupt) {
		err = nil
	}
	return sound, err
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

type segmentScan struct {
	extent
	in  *bufio.Reader
	crc uint32 // of the write so far
}

func (s *segmentScan) take(count int64) error {
	for count > 0 {
		data, err := s.in.Peek(int(min(count, scanBufferBytes)))
		if err != nil {
			return err
		}
		s.crc = crc32.Update(s.crc, castagnoli, data)
		n, _ := s.in.Discard(len(data)) // They are in its buffer.
		s.bytes, count = s.bytes+int64(n), count-int64(n)
	}
	return nil
}

func (s *segmentScan) nextWrite() error {
	for {
		header, err := s.in.Peek(frameHeaderBytes)
		if err != nil {
			return err
		}
		value := binary.LittleEndian.Uint32(header[4:])
		switch kind := header[0]; {
		case kind == segment.FrameEntry:
			s.lastIndex++
		case kind == segment.FrameIndex:
			s.indexStart = uint64(s.bytes) + frameHeaderBytes
		case kind == segment.FrameCommit && value == s.crc:
			err := s.take(frameHeaderBytes)
			s.crc = 0
			return err
		default:
			return types.ErrCorrupt
		}
		if err := s.take(frameHeaderBytes + (int64(value)+7)&^7); err != nil {
			return err
		}
	}
}

// readRest returns a file from an offset, without most of the zeros that it was allocated with.
func readRest(path string, offset int64) (rest []byte, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unlessMissing(err)
	}
	defer file.Close()
	block, zeros := make([]byte, scanBufferBytes), make([]byte, scanBufferBytes)
	for at := 0; err == nil; at += len(block) {
		var n int
		if n, err = file.ReadAt(block, offset+int64(at)); !bytes.Equal(block[:n], zeros[:n]) {
			rest = append(append(rest, make([]byte, at-len(rest))...), block[:n]...)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return rest, nil
}

// holdsAWrite reports whether a whole write follows the end of another. Only the last can be torn.
func holdsAWrite(rest []byte) bool {
	start := -1
	for at := 0; at+frameHeaderBytes <= len(rest); at += frameHeaderBytes {
		if binary.LittleEndian.Uint32(rest[at:]) != uint32(segment.FrameCommit) {
			continue
		}
		if start >= 0 && start < at && crc32.Checksum(rest[start:at], castagnoli) == binary.LittleEndian.Uint32(rest[at+4:]) {
			return true
		}
		start = at + frameHeaderBytes
	}
	return false
}

// wipeRest clears what a failed write has left, lest it be taken for part of a later one. It
// syncs even a clean file: a killed server may have left a whole write that only the kernel has.
func wipeRest(path string, offset int64) error {
	rest, err := readRest(path, offset)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return unlessMissing(err)
	}
	_, err = file.WriteAt(make([]byte, len(bytes.TrimRight(rest, "\x00"))), offset)
	return errors.Join(err, file.Sync(), file.Close())
}
