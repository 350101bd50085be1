package docker

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
)

const (
	pieceBytes    = 16 << 10 // the engine cuts longer lines into entries of this size
	maxFrameBytes = 16 << 20
)

// entry is a line of output, or a piece of one.
type entry struct {
	stream int
	time   time.Time
	data   []byte // good until the next is read
}

// entryReader reads the engine's log of a container, with timestamps.
type entryReader struct {
	logFormat
	in     *bufio.Reader
	buffer []byte
	time   time.Time
	inLine [2]bool // the stream's last entry was an unfinished piece
}

type logFormat struct {
	tty bool
	// Docker's "local" format, which also backs the log drivers that cannot be
	// read, may leave out the newline after the last piece of a long line.
	losesNewlines bool
	distinctTimes bool // no two lines of a stream are expected to have the same
}

func newEntryReader(in io.Reader, format logFormat) *entryReader {
	return &entryReader{in: bufio.NewReader(in), logFormat: format}
}

func (e entry) isUnfinished() bool { return len(e.data) == pieceBytes && e.data[pieceBytes-1] != '\n' }

// next returns only whole entries, so that a broken connection repeats nothing.
func (r *entryReader) next() (entry, error) {
	read := r.readFrame
	if r.tty {
		read = r.readLine
	}
	stream, err := read()
	if err != nil {
		return entry{}, err
	}
	data := r.buffer
	stamp, rest, _ := bytes.Cut(data, []byte(" "))
	if at, err := time.Parse(time.RFC3339Nano, string(stamp)); err == nil { // or else it continues the last
		r.time, data = at, rest
	}
	if r.losesNewlines && r.inLine[stream] && len(data) < pieceBytes && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n')
	}
	next := entry{stream, r.time, data}
	r.inLine[stream] = next.isUnfinished()
	return next, nil
}

// readFrame reads a header of 8 bytes, which holds the stream and the length, and then the entry.
func (r *entryReader) readFrame() (stream int, err error) {
	var header [8]byte
	if _, err := io.ReadFull(r.in, header[:]); err != nil {
		return 0, err
	}
	size := binary.BigEndian.Uint32(header[4:])
	if size > maxFrameBytes {
		return 0, fmt.Errorf("the engine sent a log entry of %d bytes", size)
	}
	r.buffer = slices.Grow(r.buffer[:0], int(size))[:size]
	if _, err := io.ReadFull(r.in, r.buffer); errors.Is(err, io.EOF) {
		return 0, io.ErrUnexpectedEOF
	} else if err != nil {
		return 0, err
	}
	switch stdcopy.StdType(header[0]) {
	case stdcopy.Systemerr:
		return 0, errors.New(string(bytes.TrimSpace(r.buffer)))
	case stdcopy.Stderr:
		return stderr, nil
	}
	return stdout, nil
}

// readLine reads from a terminal's log, which has no frames: after its
// timestamp, an entry ends with its line, or when it is as long as can be.
func (r *entryReader) readLine() (stream int, err error) {
	r.buffer = r.buffer[:0]
	for limit, stamped := pieceBytes, false; len(r.buffer) < limit; {
		next, err := r.in.ReadByte()
		if errors.Is(err, io.EOF) && len(r.buffer) > 0 {
			break
		} else if err != nil {
			return 0, err
		}
		r.buffer = append(r.buffer, next)
		if next == '\n' {
			break
		}
		if next == ' ' && !stamped {
			limit, stamped = len(r.buffer)+pieceBytes, true
		}
	}
	return stdout, nil
}
