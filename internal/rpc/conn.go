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
//
//  1. It has at most one session, which all calls share, and makes one dial at a time.
//  2. A call is repeated only if there is another server to try, and only after a failure
//     that is marked [Elsewhere]. All its attempts carry one [RequestID].
//  3. A [Tunnel] or a [Standby] is never repeated.
type Conn struct {
	config  Config
	servers *serverList
	slots   Slots
	life    context.Context
	end     context.CancelFunc

	mu           sync.Mutex
	session      *session
	dialing      *dial // nil unless one is under way
	failingSince time.Time
}

// dial is one turn at connecting. All who wait for it share its outcome, and it
// goes on even if they give up, so that a server that is slow to admit is still reached.
type dial struct {
	done    chan struct{}
	session *session
	err     error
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
	c := &Conn{config: config, servers: newServerList(config.Addresses, !config.Pinned)}
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

// Close ends the connection, and with it every call.
func (c *Conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.end(); c.session != nil {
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
	var doubt error // the failure of an attempt that may have had an effect
	err := c.attempt(ctx, header, request, reply)
	for began := time.Now(); IsElsewhere(err) && time.Since(began) < retryFor; {
		if !errors.Is(err, structs.ErrOverloaded) {
			doubt = err
		}
		pause := min(10*time.Millisecond+time.Since(began)/4, time.Second)
		select {
		case <-time.After(pause - rand.N(pause/2)): // so that callers do not come back in step
			header.ID = header.ID.Again()
			err = c.attempt(ctx, header, request, reply)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return AfterDoubt(doubt, err)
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

var errClosed = structs.ErrUnavailable.Withf("the connection to the server has been closed")

func (c *Conn) connect(ctx context.Context) (*session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	session, d := c.sessionOrDial()
	if session != nil {
		return session, nil
	}
	select {
	case <-d.done:
		return d.session, d.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// sessionOrDial returns the session if it still works.
func (c *Conn) sessionOrDial() (*session, *dial) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil && !c.session.ending.Load() {
		return c.session, nil
	}
	if c.dialing == nil {
		c.dialing = &dial{done: make(chan struct{})}
		go c.runDial(c.dialing)
	}
	return nil, c.dialing
}

func (c *Conn) runDial(d *dial) {
	defer close(d.done)
	began := time.Now()
	d.session, d.err = c.dialAny(c.life)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.life.Err() != nil:
		if d.session != nil {
			_ = d.session.Close()
		}
		d.session, d.err = nil, errClosed
	case d.err != nil:
		c.failingSince = cmp.Or(c.failingSince, began)
	default:
		c.failingSince = time.Time{}
	}
	c.session, c.dialing = d.session, nil
}

// FailingSince returns since when every attempt to connect has failed, or the zero time.
func (c *Conn) FailingSince() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failingSince
}

// choosyTimeout is the time for a handshake when there is a choice of servers, which makes
// it better to move on than to wait. A pinned connection has it too: it is a server's,
// whose own callers have that choice.
const choosyTimeout = 2 * time.Second

// dialAny tries each server once.
func (c *Conn) dialAny(ctx context.Context) (*session, error) {
	timeout, count := greetingTimeout, c.servers.count()
	if count > 1 || c.config.Pinned {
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
