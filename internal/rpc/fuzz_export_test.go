package rpc

import (
	"bytes"
	"context"
	"io"
	"net"
	"time"

	"github.com/drover-sched/drover/internal/overload"
	"github.com/drover-sched/drover/structs"
)

// These let a test outside the package, which can import a real server, reach its decoders.

const Greeting = greeting

// Frame returns a call as it is sent.
func Frame(method string, request any) []byte {
	var frame bytes.Buffer
	_ = Send(&frame, &requestHeader{Method: method, Token: "token", ID: RequestID{Slot: "slot", Seq: 1}}, request)
	return frame.Bytes()
}

// ReadHandshake takes bytes for the start of a connection.
func (s *Server) ReadHandshake(data []byte) error {
	_, _, _, err := s.welcome(recording{from: bytes.NewReader(data)})
	return err
}

// ReadCall takes bytes for a peer's stream, on which any method may be named. It runs nothing.
func (s *Server) ReadCall(data []byte) error {
	_, _, err := s.readRequest(incoming{from: Caller{Peer: true}}, &overload.Meter{From: bytes.NewReader(data)})
	return err
}

// SubjectOf returns the zero value of a method's first argument. It leaves the server refusing all calls.
func (s *Server) SubjectOf(method string) (subject any) {
	s.SetGuard(func(_ context.Context, call Call) (context.Context, error) {
		subject = call.Subject
		return nil, structs.ErrDenied
	})
	if _, answer, err := s.decodeRequest(Frame(method, nil)[lengthBytes:], Caller{Peer: true}); err == nil {
		_, _ = answer(context.Background(), line{})
	}
	return subject
}

// recording is a connection that has said all that it will, and listens to nothing.
type recording struct {
	net.Conn
	from io.Reader
}

func (r recording) Read(into []byte) (int, error) { return r.from.Read(into) }
func (recording) Write(data []byte) (int, error)  { return len(data), nil }
func (recording) RemoteAddr() net.Addr            { return &net.TCPAddr{} }
func (recording) SetDeadline(time.Time) error     { return nil }
func (recording) SetReadDeadline(time.Time) error { return nil }
