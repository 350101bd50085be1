package rpc

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/drover-sched/drover/internal/overload"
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
			raw := s.bounds.lobby.enter(conn)
			conns.Go(func() { s.serveConn(ctx, raw) })
		}
	}
}

func (s *Server) serveConn(ctx context.Context, raw *newcomer) {
	defer raw.Close()
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	conn, hello, from, err := s.welcome(raw)
	s.bounds.lobby.leave(raw)
	switch {
	case err != nil:
		s.config.Logger.Debug("connection refused", "from", raw.RemoteAddr(), "error", err)
	case hello.Raft:
		s.config.Cluster.ServeRaft(ctx, conn)
	case from.Peer:
		s.serveCalls(ctx, conn, from, nil)
	default:
		if seat, ok := s.bounds.door.Admit(raw); ok {
			defer seat.Leave()
			s.serveCalls(ctx, conn, from, seat.Past)
		}
	}
}

// serveCalls is given the limit that the connection is past, if any.
func (s *Server) serveCalls(ctx context.Context, conn net.Conn, from Caller, past *overload.Limit) {
	session, err := multiplex(conn, from.Address, yamux.Server)
	if err != nil {
		return
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	defer session.Close()
	allowance := s.bounds.allow(from, past)
	for stream, err := session.accept(); err == nil; stream, err = session.accept() {
		call := incoming{stream: stream, from: from, past: allowance.begin(), moveOn: past != nil}
		calls.Go(func() {
			defer allowance.end(call.past)
			s.serveCall(ctx, call)
		})
	}
}
