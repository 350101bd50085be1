package rpc

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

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
			s.config.Logger.Error("cannot accept a connection", "error", err)
			time.Sleep(acceptRetry)
		default:
			conns.Go(func() { s.serveConn(ctx, conn) })
		}
	}
}

func (s *Server) serveConn(ctx context.Context, raw net.Conn) {
	defer raw.Close()
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	switch conn, hello, from, err := s.welcome(raw); {
	case err != nil:
		s.config.Logger.Debug("connection refused", "from", raw.RemoteAddr(), "error", err)
	case hello.Raft:
		s.config.Cluster.ServeRaft(ctx, conn)
	default:
		s.serveCalls(ctx, conn, from)
	}
}

func (s *Server) serveCalls(ctx context.Context, conn net.Conn, from Caller) {
	session, err := multiplex(conn, from.Address, yamux.Server)
	if err != nil {
		return
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	defer session.Close()
	for stream, err := session.accept(); err == nil; stream, err = session.accept() {
		calls.Go(func() { s.serveCall(ctx, stream, from) })
	}
}
