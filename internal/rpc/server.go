package rpc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/yamux"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/structs"
)

// Server answers calls with the handlers that were added before it serves.
type Server struct {
	logger   hclog.Logger
	handlers map[string]handler
}

// A handler reads a request, and returns the call that answers it.
type handler func(*codec.Decoder) (call, error)

type call func(context.Context) (reply any, err error)

// NewServer returns a server with no methods.
func NewServer(logger hclog.Logger) *Server { return &Server{logger, map[string]handler{}} }

// acceptRetry is the pause after a failure such as running out of file descriptors.
const acceptRetry = 100 * time.Millisecond

// Serve returns once the listener is closed, the context has ended and so has every call.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	var conns sync.WaitGroup
	defer conns.Wait()
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			s.logger.Error("cannot accept a connection", "error", err)
			time.Sleep(acceptRetry)
		default:
			conns.Go(func() { s.serveConn(ctx, conn) })
		}
	}
}

func (s *Server) serveConn(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := greet(conn); err != nil {
		s.logger.Debug("connection refused", "from", conn.RemoteAddr(), "error", err)
		return
	}
	session, err := yamux.Server(conn, muxConfig())
	if err != nil {
		return
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	defer session.Close()
	for stream, err := session.Accept(); err == nil; stream, err = session.Accept() {
		calls.Go(func() { s.serveCall(ctx, stream) })
	}
}

func (s *Server) serveCall(ctx context.Context, stream net.Conn) {
	defer stream.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answer, err := s.readRequest(stream)
	go func() { // The caller closes its side only when it no longer waits.
		_, _ = io.Copy(io.Discard, stream)
		cancel()
	}()
	var reply any
	if err == nil {
		reply, err = s.run(ctx, answer)
	}
	if errors.Is(err, context.Canceled) { // If the caller still listens, it was the server that gave up.
		err = structs.ErrUnavailable.Withf("the server is closing")
	}
	_ = stream.SetWriteDeadline(time.Now().Add(requestTimeout))
	if err := send(stream, toFailure(err), reply); err != nil {
		s.logger.Debug("cannot send a reply", "error", err)
	}
}

func (s *Server) readRequest(stream net.Conn) (answer call, err error) {
	_ = stream.SetReadDeadline(time.Now().Add(requestTimeout))
	defer func() { _ = stream.SetReadDeadline(time.Time{}) }()
	limited := &io.LimitedReader{R: stream, N: maxRequestBytes}
	decoder := codec.NewDecoder(bufio.NewReader(limited))
	var method string
	if err = decoder.Decode(&method); err == nil {
		read := s.handlers[method]
		if read == nil {
			return nil, structs.ErrInvalid.Withf("this server has no method %.80q; it may be older than the caller", method)
		}
		answer, err = read(decoder)
	}
	switch {
	case err == nil:
		return answer, nil
	case limited.N == 0:
		return nil, structs.ErrInvalid.Withf("the request is over the limit of %d MiB", maxRequestBytes>>20)
	}
	return nil, structs.ErrInvalid.Withf("the request cannot be read: %v", err)
}

// run keeps a panic in one call from ending the process that embeds the server.
func (s *Server) run(ctx context.Context, answer call) (reply any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.logger.Error("a call panicked", "panic", cause, "stack", hclog.Stacktrace())
			err = fmt.Errorf("the server panicked: %v", cause)
		}
	}()
	return answer(ctx)
}

func send(stream io.Writer, first, second any) error {
	var data []byte
	encoder := codec.NewBytesEncoder(&data)
	if err := errors.Join(encoder.Encode(first), encoder.Encode(second)); err != nil {
		return err
	}
	_, err := stream.Write(data)
	return err
}
