package rpc

import (
	"io"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// session is a multiplexed connection that knows its open streams.
//
// While a yamux session closes, each waiting read spins until its stream is
// closed too, and a few hundred of them starve the goroutine that would do it.
// So their deadlines are ended first, as yamux closes the connection.
type session struct {
	*yamux.Session
	streams sync.Map // of *yamux.Stream
}

// multiplex starts one side of a session: yamux.Client or yamux.Server.
func multiplex(conn net.Conn, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) (s *session, err error) {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard // Its errors also reach the callers.
	s = &session{}
	s.Session, err = side(sessionConn{conn, &s.streams}, config)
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

type sessionConn struct {
	net.Conn
	streams *sync.Map
}

func (c sessionConn) Close() error {
	for stream := range c.streams.Range {
		_ = stream.(*yamux.Stream).SetReadDeadline(time.Now())
	}
	return c.Conn.Close()
}
