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

type call func(context.Context, caller) (reply any, err error)

// caller is the other end of a call.
type caller struct {
	*stream
	hangUp context.CancelFunc
}

// watch cancels the call once the caller closes its side, which it does only
// when it no longer waits. Nothing else may read the stream afterwards.
func (c caller) watch() {
	go func() {
		_, _ = io.Copy(io.Discard, c.stream)
		c.hangUp()
	}()
}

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
	for stream, err := session.accept(); err == nil; stream, err = session.accept() {
		calls.Go(func() { s.serveCall(ctx, stream) })
	}
}

func (s *Server) serveCall(ctx context.Context, stream *stream) {
	defer stream.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answer, err := s.readRequest(stream)
	if err != nil {
		s.reply(stream, nil, err)
		_ = stream.SetReadDeadline(time.Now().Add(requestTimeout))
		_, _ = io.Copy(io.Discard, stream) // The caller reads nothing until it has sent all.
		return
	}
	reply, err := s.run(ctx, answer, caller{stream, cancel})
	if far, ok := reply.(farEnd); ok {
		s.reply(stream, nil, nil)
		splice(stream, far)
	} else {
		s.reply(stream, reply, err)
	}
}

func (s *Server) reply(stream net.Conn, reply any, err error) {
	if errors.Is(err, context.Canceled) { // If the caller still listens, it was the server that gave up.
		err = structs.ErrUnavailable.Withf("the server is closing")
	}
	_ = stream.SetWriteDeadline(time.Now().Add(requestTimeout))
	if err := Send(stream, toFailure(err), reply); err != nil {
		s.logger.Debug("cannot send a reply", "error", err)
	}
	_ = stream.SetWriteDeadline(time.Time{})
}

func (s *Server) readRequest(stream net.Conn) (answer call, err error) {
	_ = stream.SetReadDeadline(time.Now().Add(requestTimeout))
	defer func() { _ = stream.SetReadDeadline(time.Time{}) }()
	decoder, err := Receive(stream, maxRequestBytes)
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
func (s *Server) run(ctx context.Context, answer call, from caller) (reply any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.logger.Error("a call panicked", "panic", cause, "stack", hclog.Stacktrace())
			err = fmt.Errorf("the server panicked: %v", cause)
		}
	}()
	return answer(ctx, from)
}
