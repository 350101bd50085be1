// Package nodecall is what a caller and a node say to each other, once a
// [structs.NodeCall] has joined them. Servers relay it without reading it.
//
// Each message is a frame of package rpc, holding a kind and a value:
//
//	caller: request; for a command, then any of stdin, stdinEnd and resize
//	node:   any of opened, stdout, stderr and consumed; then result or failure
//
// Three rules make it safe to relay:
//
//  1. Only a result is a clean end. A connection that ends without one has failed.
//  2. The caller hangs up first, to cancel or because it has the answer. So no
//     relay closes while it holds bytes that are still wanted.
//  3. The node never stops reading, so it sees a hang-up at once. To allow that,
//     the caller has at most inputWindow chunks of input that are not yet consumed.
package nodecall

import (
	"errors"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// kind says what a message holds. A reader skips those that it does not know.
type kind uint8

const (
	kindRequest  kind = 1
	kindStdin    kind = 2
	kindStdinEnd kind = 3
	kindResize   kind = 4
	kindOpened   kind = 5 // what was asked for can be read
	kindStdout   kind = 6
	kindStderr   kind = 7
	kindConsumed kind = 8 // a chunk of input was taken
	kindResult   kind = 9
	kindFailure  kind = 10
)

const (
	chunkBytes      = 32 << 10
	inputWindow     = 8
	maxMessageBytes = 32 << 20
)

type message struct {
	kind  kind
	value *codec.Decoder
}

// wire is one end of a call. Many may send on it, and one may receive.
type wire struct {
	conn    net.Conn
	sending sync.Mutex
}

func (w *wire) send(k kind, value any) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	return rpc.Send(w.conn, k, value)
}

func (w *wire) receive() (m message, err error) {
	if m.value, err = rpc.Receive(w.conn, maxMessageBytes); err == nil {
		m.value.Distrust()
		err = m.value.Decode(&m.kind)
	}
	return m, err
}

// writer returns a writer of messages of one kind.
func (w *wire) writer(k kind) io.Writer { return chunkWriter{w, k} }

type chunkWriter struct {
	wire *wire
	kind kind
}

func (w chunkWriter) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, chunkBytes) {
		if err := w.wire.send(w.kind, chunk); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

// toFailure keeps an error's kind, and all of its text.
func toFailure(err error) *structs.Error {
	if typed, ok := errors.AsType[*structs.Error](err); ok && typed.Error() == err.Error() {
		return typed
	}
	kind, _ := errors.AsType[structs.ErrorKind](err)
	return &structs.Error{Kind: kind, Message: err.Error()}
}
