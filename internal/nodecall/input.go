package nodecall

import (
	"context"
	"io"

	"github.com/drover-sched/drover/structs"
)

// input is what a caller sends after its request. As a reader, it is a command's stdin.
type input struct {
	ctx    context.Context
	wire   *wire
	chunks chan []byte // closed at the end of the input
	sizes  chan structs.TerminalSize
	unread []byte
}

func newInput(ctx context.Context, w *wire) *input {
	return &input{ctx: ctx, wire: w, chunks: make(chan []byte, inputWindow), sizes: make(chan structs.TerminalSize, 1)}
}

// listen returns when the caller hangs up or breaks the rules. It waits for nothing else.
func (in *input) listen() {
	for ended := false; ; {
		m, err := in.wire.receive()
		if err != nil {
			return
		}
		switch {
		case m.kind == kindStdin:
			var chunk []byte
			if ended || len(in.chunks) == inputWindow || m.value.Decode(&chunk) != nil || len(chunk) > chunkBytes {
				return
			}
			in.chunks <- chunk
		case m.kind == kindStdinEnd && !ended:
			ended = true
			close(in.chunks)
		case m.kind == kindResize:
			var size structs.TerminalSize
			if m.value.Decode(&size) == nil {
				in.resize(size)
			}
		}
	}
}

// resize keeps only the latest size.
func (in *input) resize(size structs.TerminalSize) {
	select {
	case <-in.sizes:
	default:
	}
	in.sizes <- size
}

func (in *input) Read(into []byte) (int, error) {
	for len(in.unread) == 0 {
		select {
		case chunk, open := <-in.chunks:
			if !open {
				return 0, io.EOF
			}
			if err := in.wire.send(kindConsumed, nil); err != nil {
				return 0, err
			}
			in.unread = chunk
		case <-in.ctx.Done():
			return 0, in.ctx.Err()
		}
	}
	n := copy(into, in.unread)
	in.unread = in.unread[n:]
	return n, nil
}
