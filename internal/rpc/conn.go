package rpc

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/drover-sched/drover/structs"
)

// Conn is a connection to any of a cluster's servers, made when first needed and
// again whenever it has broken. It is safe for concurrent use.
type Conn struct {
	config  Config
	servers *serverList
	slots   Slots
	dialing chan struct{} // a lock that a context can give up on

	mu      sync.Mutex
	session *session
	closed  bool
}

// Config describes a [Conn].
type Config struct {
	Addresses []string
	Token     string // is sent with each call
	Dialer    Dialer
	// Pinned keeps it to the one server at Addresses, and leaves any repeats to the caller.
	Pinned bool
}

// NewConn does not connect yet.
func NewConn(config Config) *Conn {
	return &Conn{config: config, servers: newServerList(config.Addresses, !config.Pinned), dialing: make(chan struct{}, 1)}
}

// Close ends the connection, and with it every call.
func (c *Conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed = true; c.session != nil {
		return c.session.Close()
	}
	return nil
}

// retryFor is how long a call goes on trying a cluster's servers, from its first failure.
const retryFor = 15 * time.Second

// call tries a lone server once. Among several it repeats the request under one ID,
// by which they apply it once.
func (c *Conn) call(ctx context.Context, method string, request, reply any) error {
	header := requestHeader{Method: method, ID: RequestIDOf(ctx)}
	if !c.hasChoice() {
		return c.attempt(ctx, header, request, reply)
	}
	if header.ID == (RequestID{}) {
		header.ID = c.slots.Take()
		defer c.slots.Release(header.ID)
	}
	err := c.attempt(ctx, header, request, reply)
	for began := time.Now(); IsElsewhere(err) && time.Since(began) < retryFor; {
		pause := min(10*time.Millisecond+time.Since(began)/4, time.Second)
		select {
		case <-time.After(pause - rand.N(pause/2)): // so that callers do not come back in step
			err = c.attempt(ctx, header, request, reply)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

func (c *Conn) hasChoice() bool { return c.servers.count() > 1 }

func (c *Conn) attempt(ctx context.Context, header requestHeader, request, reply any) error {
	stream, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	return c.exchange(ctx, stream, header, request, reply)
}

func (c *Conn) open(ctx context.Context) (*stream, error) {
	session, err := c.connect(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	stream, err := session.open()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), unreachable(session.address, err))
	}
	return stream, nil
}

func (c *Conn) exchange(ctx context.Context, stream *stream, header requestHeader, request, reply any) error {
	defer context.AfterFunc(ctx, stream.interrupt)()
	session, hasChoice := stream.session, c.hasChoice()
	answered := func() bool { return true }
	if hasChoice || c.config.Pinned {
		answered = time.AfterFunc(pingAfter, session.probe).Stop // A caller that gives up leaves the doubt.
	}
	header.Token, header.Servers = c.config.Token, c.servers.digest()
	answer, err := roundTrip(stream, header, request, reply)
	if err != nil {
		return cmp.Or(ctx.Err(), unreachable(session.address, err))
	}
	answered()
	if answer.Servers != nil {
		c.servers.learn(answer.Servers)
	}
	if answer.Elsewhere && hasChoice {
		_ = session.Close() // Its other calls move on too.
	}
	return answer.err()
}

func unreachable(address string, cause error) error {
	return Elsewhere(structs.ErrUnavailable.Withf("cannot reach the server at %s: %v", address, cause))
}

func roundTrip(stream *stream, header requestHeader, request, reply any) (answer replyHeader, err error) {
	if err := Send(stream, &header, request); err != nil {
		return answer, err
	}
	decoder, err := Receive(stream, maxFrameBytes)
	if err != nil {
		if stream.session.ending.Load() {
			err = errors.New("the connection was closed")
		}
		return answer, err
	}
	if err := decoder.Decode(&answer); err != nil {
		return answer, err
	}
	return answer, decoder.Decode(reply)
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
	session, err := c.dialAny(ctx)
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
		return nil, structs.ErrUnavailable.Withf("the connection to the server has been closed")
	}
	if c.session = cmp.Or(fresh, c.session); c.session != nil && c.session.ending.Load() {
		c.session = nil
	}
	return c.session, nil
}

// choosyTimeout is how long a server has to admit a caller that could try another.
const choosyTimeout = 2 * time.Second

// dialAny tries each server once.
func (c *Conn) dialAny(ctx context.Context) (*session, error) {
	timeout, count := greetingTimeout, c.servers.count()
	if count > 1 {
		timeout = choosyTimeout
	}
	failure := structs.ErrInvalid.Withf("no server's address was given")
	for ; count > 0 && ctx.Err() == nil; count-- {
		address := c.servers.next()
		conn, err := c.config.Dialer.Dial(ctx, address, timeout)
		if err == nil {
			return multiplex(conn, address, yamux.Client)
		}
		failure = unreachable(address, err)
	}
	return nil, failure
}
