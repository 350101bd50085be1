// Package terminal recognises, measures and takes over a terminal.
package terminal

import (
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

// Is reports whether a stream is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(descriptor(file))
}

func descriptor(file any) int { return int(file.(*os.File).Fd()) }

// Size returns a terminal's size, or the traditional one if it does not say.
func Size(stream any) (columns, rows int) {
	if Is(stream) {
		if columns, rows, err := term.GetSize(descriptor(stream)); err == nil && columns > 0 && rows > 0 {
			return columns, rows
		}
	}
	return 80, 24
}

// MakeRaw has every key passed on as it is typed. It leaves alone what is not a terminal.
func MakeRaw(input io.Reader) (restore func(), err error) {
	if !Is(input) {
		return func() {}, nil
	}
	before, err := term.MakeRaw(descriptor(input))
	if err != nil {
		return nil, fmt.Errorf("cannot take over the terminal: %w", err)
	}
	return func() { _ = term.Restore(descriptor(input), before) }, nil
}

// WatchSize delivers the size of the first stream that is a terminal, and then each change.
func WatchSize(ctx context.Context, streams ...any) <-chan api.TerminalSize {
	at := slices.IndexFunc(streams, Is)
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
