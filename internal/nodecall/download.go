package nodecall

import (
	"context"
	"io"

	"github.com/drover-sched/drover/structs"
)

// Download is a method that answers with bytes, for as long as there are any.
type Download[Request any] structs.NodeMethod

// Open returns once the node has accepted the request. Ending ctx or closing
// the reader interrupts a read.
func (d Download[Request]) Open(ctx context.Context, to Target, request Request) (io.ReadCloser, error) {
	call, err := start(ctx, to, structs.NodeMethod(d), request)
	if err != nil {
		return nil, err
	}
	if _, err := call.await(kindOpened); err != nil {
		call.hangUp()
		return nil, err
	}
	return &download{call: call}, nil
}

// Handle makes a node answer the method. Ending ctx must interrupt what open returns.
func (d Download[Request]) Handle(n *Node, open func(ctx context.Context, allocID string, request Request) (io.ReadCloser, error)) {
	handle(n, structs.NodeMethod(d), func(ctx context.Context, call *incoming, request Request) (any, error) {
		content, err := open(ctx, call.header.AllocID, request)
		if err != nil {
			return nil, err
		}
		defer content.Close()
		if err = call.send(kindOpened, nil); err == nil {
			_, err = io.Copy(call.writer(kindStdout), content)
		}
		return nil, err
	})
}

type download struct {
	call   *outgoing
	unread []byte
	ended  error
}

func (d *download) Read(into []byte) (int, error) {
	for len(d.unread) == 0 {
		if d.ended != nil {
			return 0, d.ended
		}
		if d.unread, d.ended = d.nextChunk(); d.ended != nil {
			d.call.hangUp()
		}
	}
	n := copy(into, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *download) nextChunk() (chunk []byte, err error) {
	switch m, err := d.call.next(); {
	case err != nil:
		return nil, err
	case m.kind == kindResult:
		return nil, io.EOF
	case m.kind == kindStdout:
		err = d.call.decode(m, &chunk)
		return chunk, err
	}
	return nil, nil
}

func (d *download) Close() error {
	d.call.hangUp()
	return nil
}
