package rpc

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"

	"github.com/hashicorp/yamux"

	"github.com/drover-sched/drover/structs"
)

// Conn is a connection to a server, made when first needed and again whenever
// it has broken. It is safe for concurrent use.
type Conn struct {
	address string
	dialing chan struct{} // a lock that a context can give up on

	mu      sync.Mutex
	session *session
	closed  bool
}

// NewConn returns a connection to a TCP address.
func NewConn(address string) *Conn { return &Conn{address: address, dialing: make(chan struct{}, 1)} }

// Close ends the connection, and with it every call.
func (c *Conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed = true; c.session != nil {
		return c.session.Close()
	}
	return nil
}

// call sends a request once. It is for the caller to say whether another try is safe.
func (c *Conn) call(ctx context.Context, method string, request, reply any) error {
	stream, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	return c.exchange(ctx, stream, method, request, reply)
}

func (c *Conn) open(ctx context.Context) (*stream, error) {
	session, err := c.connect(ctx)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	stream, err := session.open()
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	return stream, nil
}

func (c *Conn) exchange(ctx context.Context, stream *stream, method string, request, reply any) error {
	defer context.AfterFunc(ctx, stream.interrupt)()
	failure, err := roundTrip(stream, method, request, reply)
	switch {
	case err != nil:
		return c.unreachable(ctx, err)
	case failure != nil:
		return failure
	}
	return nil
}

func (c *Conn) unreachable(ctx context.Context, cause error) error {
	return cmp.Or(ctx.Err(), structs.ErrUnavailable.Withf("cannot reach the server at %s: %v", c.address, cause))
}

func roundTrip(stream *stream, method string, request, reply any) (failure *structs.Error, err error) {
	if err := Send(stream, method, request); err != nil {
		return nil, err
	}
	decoder, err := Receive(stream, maxFrameBytes)
	if err != nil {
		if stream.session.ending.Load() {
			err = errors.New("the connection was closed")
		}
		return nil, err
	}
	if err := decoder.Decode(&failure); err != nil {
		return nil, err
	}
	return failure, decoder.Decode(reply)
}

func (c *Conn) connect(ctx context.Context) (*session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if session, err := c.current(nil); session != nil || err != nil {
		return session, err
	}
	session, err := dial(ctx, c.address)
	if err != nil {
		return nil, err
	}
	if _, err := c.current(session); err != nil {
		_ = session.Close()
		return nil, err
	}
	return session, nil
}

// current returns the session if it still works, after adopting a new one if given.
func (c *Conn) current(fresh *session) (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, net.ErrClosed
	}
	if c.session = cmp.Or(fresh, c.session); c.session != nil && c.session.ending.Load() {
		c.session = nil
	}
	return c.session, nil
}

func dial(ctx context.Context, address string) (*session, error) {
	conn, err := (&net.Dialer{Timeout: greetingTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if err = greet(conn); !stop() || err != nil {
		_ = conn.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return multiplex(conn, yamux.Client)
}
