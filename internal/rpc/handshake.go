package rpc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/pki"
	"github.com/drover-sched/drover/structs"
)

// Hello says what a connection is for. Its zero value is that of a user or a node.
type Hello struct {
	From      string // the ID of the server that dials, which makes it a peer
	To        string // the ID of the server that it means to reach, if it knows
	Cluster   string // empty while the server belongs to none
	JoinToken string
	Raft      bool
}

const (
	maxHelloBytes = 1 << 20

	// demandTLS is as long as a greeting, and answers one that came in the clear.
	demandTLS = "drover tls \x01"
	// tlsOpening is how a ClientHello begins.
	tlsOpening = "\x16\x03"

	lingerTimeout = time.Second
)

// Dialer opens connections. Its zero value does so in the clear, for a user.
type Dialer struct {
	TLS   *mtls.Identity
	Hello func() Hello

	Refusal error // if set, is why it opens none
}

// Dial returns a connection that the server has admitted.
func (d Dialer) Dial(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
	if d.Refusal != nil {
		return nil, d.Refusal
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn := raw
	if d.TLS != nil {
		conn = tls.Client(raw, d.TLS.DialConfig())
	}
	stop := context.AfterFunc(ctx, func() { _ = raw.Close() })
	if err = d.introduce(conn); !stop() || err != nil {
		_ = raw.Close()
		return nil, cmp.Or(ctx.Err(), pki.Explain(err))
	}
	return conn, nil
}

func (d Dialer) introduce(conn net.Conn) error {
	var hello Hello
	if d.Hello != nil {
		hello = d.Hello()
	}
	if err := greet(conn); err != nil {
		return err
	}
	if err := Send(conn, &hello, nil); err != nil {
		return err
	}
	var answer replyHeader
	return cmp.Or(receiveInto(conn, &answer), answer.err())
}

// welcome is the server's side of [Dialer.Dial]. It warns of what an operator must mend.
func (s *Server) welcome(raw net.Conn) (net.Conn, Hello, Caller, error) {
	conn, hello, from, err := s.meet(raw)
	if err = pki.Explain(err); errors.As(err, new(pki.Mismatch)) || errors.Is(err, structs.ErrDenied) {
		s.refusals.Log(s.config.Logger, raw, err)
		linger(raw)
	}
	return conn, hello, from, err
}

// linger lets the other side read why it is refused: closing with input unread would reset the connection.
func linger(raw net.Conn) {
	_ = raw.SetReadDeadline(time.Now().Add(lingerTimeout))
	_, _ = io.CopyN(io.Discard, raw, maxHelloBytes)
}

func (s *Server) meet(raw net.Conn) (conn net.Conn, hello Hello, from Caller, err error) {
	conn, from.Address = raw, raw.RemoteAddr().String()
	if s.config.TLS != nil {
		if conn, from.Role, err = s.secure(raw); err != nil {
			return nil, hello, from, err
		}
	}
	if err = greet(conn); err == nil {
		err = receiveInto(conn, &hello)
	}
	if err != nil {
		return nil, hello, from, err
	}
	from.Peer = hello != Hello{}
	refusal := s.admit(hello, from)
	err = Send(conn, &replyHeader{Failure: toFailure(refusal)}, nil)
	return conn, hello, from, cmp.Or(refusal, err)
}

func (s *Server) secure(raw net.Conn) (net.Conn, mtls.Role, error) {
	conn := tls.Server(raw, s.config.TLS.ListenConfig())
	err := conn.Handshake()
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		_, _ = io.WriteString(raw, demandTLS)
	}
	return conn, s.config.TLS.RoleOf(conn.ConnectionState()), err
}

func (s *Server) admit(hello Hello, from Caller) error {
	switch {
	case !from.Peer:
		return nil
	case s.config.Cluster == nil:
		return structs.ErrDenied.Withf("this server takes no peers")
	}
	return s.config.Cluster.Admit(hello, from.Role)
}

// greet checks that the other side speaks this protocol.
func greet(conn net.Conn) error {
	theirs := make([]byte, len(greeting))
	_, err := io.WriteString(conn, greeting)
	if err == nil {
		_, err = io.ReadFull(conn, theirs)
	}
	switch name := len(greeting) - 1; {
	case string(theirs) == demandTLS || string(theirs[:len(tlsOpening)]) == tlsOpening:
		return pki.ErrOnlyThere
	case err != nil:
		return fmt.Errorf("the other side does not speak drover's RPC protocol: %w", err)
	case string(theirs[:name]) != greeting[:name]:
		return errors.New("the other side does not speak drover's RPC protocol")
	case theirs[name] != greeting[name]:
		return fmt.Errorf("the other side speaks version %d of the RPC protocol, and this side version %d", theirs[name], greeting[name])
	}
	return nil
}

func receiveInto(conn net.Conn, value any) error {
	decoder, err := Receive(conn, maxHelloBytes)
	if err != nil {
		return err
	}
	decoder.Distrust()
	return decoder.Decode(value)
}
