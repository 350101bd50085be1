package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/term"
)

// sizePoll is how often a terminal is measured, as not every system signals a change.
const sizePoll = 200 * time.Millisecond

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(descriptor(file))
}

func descriptor(file any) int { return int(file.(*os.File).Fd()) }

// makeRaw has every key passed on as it is typed. It leaves alone what is not a terminal.
func makeRaw(input io.Reader) (restore func(), err error) {
	if !isTerminal(input) {
		return func() {}, nil
	}
	before, err := term.MakeRaw(descriptor(input))
	if err != nil {
		return nil, fmt.Errorf("cannot take over the terminal: %w", err)
	}
	return func() { _ = term.Restore(descriptor(input), before) }, nil
}

// watchSize delivers the size of the first stream that is a terminal, and then each change.
func watchSize(ctx context.Context, streams ...any) <-chan api.TerminalSize {
	at := slices.IndexFunc(streams, isTerminal)
	if at < 0 {
		return nil
	}
	sizes := make(chan api.TerminalSize)
	go func() {
		for sent := (api.TerminalSize{}); ; {
			var changes chan<- api.TerminalSize
			width, height, err := term.GetSize(descriptor(streams[at]))
			size := api.TerminalSize{Width: width, Height: height}
			if err == nil && size != sent {
				changes = sizes
			}
			select {
			case changes <- size:
				sent = size
			case <-time.After(sizePoll):
			case <-ctx.Done():
				return
			}
		}
	}()
	return sizes
}

// escapeReader watches keys as ssh does. At the start of a line, the escape
// character and a dot end the session, and two of it stand for one.
type escapeReader struct {
	keys      *bufio.Reader
	escape    byte
	leave     func()
	lineStart bool
}

func newEscapeReader(keys io.Reader, escape byte, leave func()) *escapeReader {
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
