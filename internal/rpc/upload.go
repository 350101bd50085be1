package rpc

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/drover-sched/drover/structs"
)

// A tunnel cannot be closed in one direction, so an upload is frames, each of
// some bytes and whether they are the last. A frame of a failure and a receipt answers it.
const uploadChunkBytes = 256 << 10

// uploadPatience is the wait for each frame, as an upload that has stalled keeps others out.
const uploadPatience = time.Minute

// Upload sends all of a reader to [ServeUpload], returns its answer, and closes the connection.
func Upload(ctx context.Context, conn net.Conn, from io.Reader) (structs.Receipt, error) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for chunk, last := make([]byte, uploadChunkBytes), false; !last; {
		n, err := from.Read(chunk)
		if last = errors.Is(err, io.EOF); err != nil && !last {
			return structs.Receipt{}, err
		}
		if err := Send(conn, chunk[:n], last); err != nil {
			return structs.Receipt{}, cmp.Or(ctx.Err(), structs.ErrUnavailable.Withf("the upload was cut short, so nothing has changed: %v", err))
		}
	}
	var answer replyHeader
	var receipt structs.Receipt
	if err := receivePair(conn, &answer, &receipt); err != nil {
		return receipt, cmp.Or(ctx.Err(), structs.ErrUnavailable.Withf("the upload was not answered, and may have taken effect: %v", err))
	}
	return receipt, answer.err()
}

// ServeUpload returns the connection for a tunnel's handler to reply with, and passes what arrives on it to take.
func ServeUpload(take func(io.Reader) (structs.Receipt, error)) net.Conn {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		upload := &uploadReader{conn: far}
		receipt, refusal := take(upload)
		if _, err := io.Copy(io.Discard, upload); err == nil { // The caller reads nothing until it has sent all.
			_ = Send(far, &replyHeader{Failure: toFailure(refusal)}, &receipt) // If it has gone, there is nobody to tell.
		}
	}()
	return near
}

type uploadReader struct {
	conn  net.Conn
	chunk []byte
	last  bool
}

func (r *uploadReader) Read(into []byte) (int, error) {
	for len(r.chunk) == 0 {
		if r.last {
			return 0, io.EOF
		}
		_ = r.conn.SetReadDeadline(time.Now().Add(uploadPatience)) // It fails only if the read will.
		if err := receivePair(r.conn, &r.chunk, &r.last); err != nil {
			return 0, structs.ErrUnavailable.Withf("the upload was cut short: %v", err)
		}
	}
	n := copy(into, r.chunk)
	r.chunk = r.chunk[n:]
	return n, nil
}

func receivePair(conn net.Conn, first, second any) error {
	decoder, err := Receive(conn, 2*uploadChunkBytes)
	if err != nil {
		return err
	}
	return errors.Join(decoder.Decode(first), decoder.Decode(second))
}
