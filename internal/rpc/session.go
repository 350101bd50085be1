package rpc

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

// session is a multiplexed connection that knows its open streams.
//
// While a yamux session closes, each waiting read spins until its stream is
// closed too, and a few hundred of them starve the goroutine that would do it.
// So their deadlines are ended first.
type session struct {
	*yamux.Session
	address string   // of the other side
	streams sync.Map // of *yamux.Stream
	ending  atomic.Bool
	reads   atomic.Uint64
	probing atomic.Bool

	callbacks callbacks // on the side that dialled
}

// multiplex starts one side of a session: yamux.Client or yamux.Server.
func multiplex(conn net.Conn, address string, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) (s *session, err error) {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard // Its errors also reach the callers.
	s = &session{address: address}
	s.Session, err = side(sessionConn{conn, s}, config)
	return s, err
}

func (s *session) open() (*stream, error)   { return s.hold(s.OpenStream()) }
func (s *session) accept() (*stream, error) { return s.hold(s.AcceptStream()) }

// A server that has lost power, or is paused or cut off, closes nothing. These
// bound how long it keeps a caller that could go elsewhere.
const (
	pingAfter   = 400 * time.Millisecond
	pingTimeout = 1500 * time.Millisecond
)

// probe closes the session unless something soon arrives on it, be it only the answer to a ping.
func (s *session) probe() {
	if s.probing.Swap(true) {
		return
	}
	defer s.probing.Store(false)
	before := s.reads.Load()
	verdict := time.AfterFunc(pingTimeout, func() {
		if s.reads.Load() == before {
			_ = s.Close()
		}
	})
	defer verdict.Stop()
	_, _ = s.Ping()
}

func (s *session) hold(raw *yamux.Stream, err error) (*stream, error) {
	if err != nil {
		return nil, err
	}
	s.streams.Store(raw, nil)
	return &stream{raw, s}, nil
}

// stream is a stream of a session.
type stream struct {
	*yamux.Stream
	session *session
}

// interrupt ends the reads and writes that wait.
func (s *stream) interrupt() { _ = s.SetDeadline(time.Now()) }

// Close also ends a read that waits, which yamux would leave to the other side.
func (s *stream) Close() error {
	s.interrupt()
	defer s.session.streams.Delete(s.Stream)
	return s.Stream.Close()
}

// Close ends the session and every stream.
func (s *session) Close() error {
	s.endReads()
	return s.Session.Close()
}

func (s *session) endReads() {
	s.ending.Store(true)
	for stream := range s.streams.Range {
		_ = stream.(*yamux.Stream).SetReadDeadline(time.Now())
	}
}

// sessionConn sees when yamux is about to close a session of its own accord.
type sessionConn struct {
	net.Conn
	session *session
}

func (c sessionConn) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	c.session.reads.Add(1)
	if err != nil {
		c.session.endReads()
	}
	return n, err
}

func (c sessionConn) Close() error {
	c.session.endReads()
	return c.Conn.Close()
}
