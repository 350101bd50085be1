package rpc

import (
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
	session, err := multiplex(conn, yamux.Server)
	if err != nil {
		return
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	defer session.Close()
	for stream, err := session.AcceptStream(); err == nil; stream, err = session.AcceptStream() {
		calls.Go(func() {
			defer session.hold(stream)()
			s.serveCall(ctx, stream)
		})
	}
}

func (s *Server) serveCall(ctx context.Context, stream net.Conn) {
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
	decoder, err := receive(stream, maxRequestBytes)
	var method string
	if err == nil {
		decoder.Distrust()
		err = decoder.Decode(&method)
	}
	if err == nil {
		read := s.handlers[method]
		if read == nil {
			return nil, structs.ErrInvalid.Withf("this server has no method %.80q; it may be older than the caller", method)
		}
		answer, err = read(decoder)
	}
	if err != nil {
		return nil, structs.ErrInvalid.Withf("the request cannot be read: %v", err)
	}
	return answer, nil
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
