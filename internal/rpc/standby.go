package rpc

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/internal/codec"
)

// Standby is a method that, for as long as it is being called, lets the server
// open connections to the caller, which so needs no port of its own. Each
// starts with a header.
type Standby[Request, Header any] string

// ServeFunc answers one connection of a [Standby]. The connection is closed
// when it returns, or when the context ends.
type ServeFunc[Header any] = func(context.Context, Header, net.Conn)

const maxHeaderBytes = 1 << 20

// standbyRequest has a number, as several calls may stand by on one session.
type standbyRequest[Request any] struct {
	Number  uint64
	Request Request
}

// Call returns when the server ends the call or ctx ends, and every serve has returned.
func (m Standby[Request, Header]) Call(ctx context.Context, c *Conn, request Request, serve ServeFunc[Header]) error {
	stream, err := c.open(ctx)
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	defer stream.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	number, arrivals := stream.session.awaitCallbacks(ctx)
	running.Go(func() {
		for {
			select {
			case next := <-arrivals:
				running.Go(func() { answerCallback(ctx, next, serve) })
			case <-ctx.Done():
				return
			}
		}
	})
	return c.exchange(ctx, stream, requestHeader{Method: string(m)}, standbyRequest[Request]{number, request}, &struct{}{})
}

func answerCallback[Header any](ctx context.Context, c callback, serve ServeFunc[Header]) {
	defer c.stream.Close()
	defer context.AfterFunc(ctx, func() { _ = c.stream.Close() })()
	var header Header
	if c.header.Decode(&header) == nil {
		serve(ctx, header, c.stream)
	}
}

// Handle makes a server answer the method. The function that attend is given
// joins a connection to the caller's own serve.
func (m Standby[Request, Header]) Handle(s *Server, attend func(context.Context, Request, ServeFunc[Header]) error) {
	handle(s, string(m), func(ctx context.Context, r standbyRequest[Request], from line) (any, error) {
		from.watch()
		return nil, attend(ctx, r.Request, func(ctx context.Context, header Header, conn net.Conn) {
			back, err := from.session.open()
			if err != nil {
				return // which closes conn, and so tells whoever waits on it
			}
			defer back.Close()
			defer context.AfterFunc(ctx, back.interrupt)()
			if Send(back, r.Number, header) == nil {
				splice(conn, back)
			}
		})
	})
}

// callbacks routes the streams that a server opens to the calls that stand by.
type callbacks struct {
	accepting sync.Once
	last      atomic.Uint64
	standing  sync.Map // of standing, by number
}

type standing struct {
	arrivals chan<- callback
	over     <-chan struct{}
}

type callback struct {
	stream *stream
	header *codec.Decoder
}

// awaitCallbacks returns a new number, and the streams that name it until ctx ends.
func (s *session) awaitCallbacks(ctx context.Context) (uint64, <-chan callback) {
	number, arrivals := s.callbacks.last.Add(1), make(chan callback)
	s.callbacks.standing.Store(number, standing{arrivals, ctx.Done()})
	context.AfterFunc(ctx, func() { s.callbacks.standing.Delete(number) })
	s.callbacks.accepting.Do(func() { go s.acceptCallbacks() })
	return number, arrivals
}

func (s *session) acceptCallbacks() {
	for stream, err := s.accept(); err == nil; stream, err = s.accept() {
		go func() {
			if !s.callbacks.deliver(stream) {
				_ = stream.Close()
			}
		}()
	}
}

func (c *callbacks) deliver(stream *stream) bool {
	_ = stream.SetReadDeadline(time.Now().Add(requestTimeout))
	decoder, err := Receive(stream, maxHeaderBytes)
	_ = stream.SetReadDeadline(time.Time{})
	var number uint64
	if err != nil || decoder.Decode(&number) != nil {
		return false
	}
	call, found := c.standing.Load(number)
	if !found {
		return false
	}
	select {
	case call.(standing).arrivals <- callback{stream, decoder}:
		return true
	case <-call.(standing).over:
		return false
	}
}
