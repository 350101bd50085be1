package rpc

import (
	"context"
	"io"
	"net"
)

// Tunnel is a method whose answer is a connection, which the server relays as bytes.
type Tunnel[Request any] string

// farEnd is the reply of a tunnel's handler.
type farEnd struct{ net.Conn }

// Dial calls the method. The context covers only the dialling.
func (t Tunnel[Request]) Dial(ctx context.Context, c *Conn, request Request) (net.Conn, error) {
	stream, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	if err = c.exchange(ctx, stream, requestHeader{Method: string(t)}, request, &struct{}{}); err == nil {
		err = ctx.Err() // If it has just ended, it may have interrupted the stream.
	}
	if err != nil {
		_ = stream.Close()
		return nil, err
	}
	return stream, nil
}

// Handle makes a server answer the method. A caller that gives up is noticed
// only after dial returns, so dial must not wait for long.
func (t Tunnel[Request]) Handle(s *Server, dial func(context.Context, Request) (net.Conn, error)) {
	handle(s, string(t), func(ctx context.Context, request Request, _ line) (any, error) {
		conn, err := dial(ctx, request)
		if err != nil {
			return nil, err
		}
		return farEnd{conn}, nil
	})
}

// splice copies both ways until either side ends, and then closes both. It
// holds one buffer for each direction, so a slow reader slows only its writer.
func splice(a, b net.Conn) {
	ended := make(chan struct{}, 2)
	carry := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // What the bytes mean tells their reader whether all came.
		ended <- struct{}{}
	}
	go carry(a, b)
	go carry(b, a)
	<-ended
	_, _ = a.Close(), b.Close()
	<-ended
}
