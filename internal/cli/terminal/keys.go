package terminal

import (
	"bufio"
	"io"
)

// escapeReader watches keys as ssh does. At the start of a line, the escape
// character and a dot end the session, and two of it stand for one.
type escapeReader struct {
	keys      *bufio.Reader
	escape    byte
	leave     func()
	lineStart bool
}

// WatchEscape returns the keys that are typed, and calls leave at the sequence that ends a session.
func WatchEscape(keys io.Reader, escape byte, leave func()) io.Reader {
	return &escapeReader{keys: bufio.NewReader(keys), escape: escape, leave: leave, lineStart: true}
}

// Read returns the keys that are at hand, so that those of one sequence stay together.
func (r *escapeReader) Read(into []byte) (n int, err error) {
	for n < len(into) && (n == 0 || r.keys.Buffered() > 0) {
		if into[n], err = r.nextKey(); err != nil {
			break
		}
		n++
	}
	return n, err
}

func (r *escapeReader) nextKey() (byte, error) {
	key, err := r.keys.ReadByte()
	if err == nil && r.lineStart && key == r.escape {
		switch next, _ := r.keys.Peek(1); string(next) {
		case ".":
			r.leave()
			return 0, io.EOF
		case string(r.escape):
			_, err = r.keys.Discard(1)
		}
	}
	r.lineStart = key == '\r' || key == '\n'
	return key, err
}
