package output

import (
	"bytes"
	"encoding/json"
	"sync"
	"unicode/utf8"
)

// maxLineBytes bounds what is held back for want of a line's end.
const maxLineBytes = 64 << 10

// JSONLine prints a value on one line, for a reader of a stream.
func (p *Printer) JSONLine(value any) error {
	encoder := json.NewEncoder(p)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Lines prints what is written to it as a line of JSON for each line, and loses no byte.
type Lines struct {
	to     *Printer
	stream string

	mu      sync.Mutex
	pending []byte
}

// line has either Text, with its newline if it had one, or else Bytes.
type line struct {
	Stream string
	Text   string `json:",omitempty"`
	Bytes  []byte `json:",omitempty"` // that are not UTF-8
}

// Lines returns a writer whose lines are marked as being of a stream.
func (p *Printer) Lines(stream string) *Lines { return &Lines{to: p, stream: stream} }

// Write prints the lines that are whole. One that is too long is printed in parts.
func (l *Lines) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = append(l.pending, text...)
	for end := lineEnd(l.pending); end > 0; end = lineEnd(l.pending) {
		if err := l.print(end); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}

// Flush prints a last line that has no end.
func (l *Lines) Flush() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.pending) == 0 {
		return nil
	}
	return l.print(len(l.pending))
}

// lineEnd returns how much of a text to print now, which may be nothing.
func lineEnd(text []byte) int {
	if at := bytes.IndexByte(text[:min(len(text), maxLineBytes)], '\n'); at >= 0 || len(text) <= maxLineBytes {
		return at + 1
	}
	end := maxLineBytes
	for end > maxLineBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

func (l *Lines) print(size int) error {
	next := line{Stream: l.stream, Bytes: l.pending[:size]}
	if l.pending = l.pending[size:]; utf8.Valid(next.Bytes) {
		next.Text, next.Bytes = string(next.Bytes), nil
	}
	return l.to.JSONLine(next)
}
