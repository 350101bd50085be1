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
	streams sync.Map // of *yamux.Stream
	ending  atomic.Bool
}

// multiplex starts one side of a session: yamux.Client or yamux.Server.
func multiplex(conn net.Conn, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) (s *session, err error) {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard // Its errors also reach the callers.
	s = &session{}
	s.Session, err = side(sessionConn{conn, s}, config)
	return s, err
}

// hold takes charge of a stream, and returns the function that closes it.
func (s *session) hold(stream *yamux.Stream) (release func()) {
	s.streams.Store(stream, nil)
	return func() {
		_ = stream.Close()
		s.streams.Delete(stream)
	}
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
	if err != nil {
		c.session.endReads()
	}
	return n, err
}

func (c sessionConn) Close() error {
	c.session.endReads()
	return c.Conn.Close()
}
