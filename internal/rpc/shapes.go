package rpc

import (
	"context"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/structs"
)

// A method is a name with types, so that the compiler holds both sides to the
// same request and reply. Three shapes of them are here; [Tunnel] and [Standby] carry bytes.

// Method takes one argument.
type Method[Request, Reply any] string

// Call calls the method.
func (m Method[Request, Reply]) Call(ctx context.Context, c *Conn, request Request) (reply Reply, err error) {
	err = c.call(ctx, string(m), request, &reply)
	return reply, err
}

// Bound is a call that lacks only its connection.
type Bound[Reply any] func(context.Context, *Conn) (Reply, error)

// Bind returns the call with its request.
func (m Method[Request, Reply]) Bind(request Request) Bound[Reply] {
	return func(ctx context.Context, c *Conn) (Reply, error) { return m.Call(ctx, c, request) }
}

// Handle makes a server answer the method.
func (m Method[Request, Reply]) Handle(s *Server, answer func(context.Context, Request) (Reply, error)) {
	handle(s, string(m), func(ctx context.Context, request Request, from line) (any, error) {
		from.watch()
		return answer(ctx, request)
	})
}

func handle[Request any](s *Server, method string, answer func(context.Context, Request, line) (any, error)) {
	s.handlers[method] = func(decoder *codec.Decoder) (call, error) {
		var request Request
		err := decoder.Decode(&request)
		return func(ctx context.Context, from line) (any, error) {
			return guarded(ctx, s.guard, method, request, func(ctx context.Context) (any, error) { return answer(ctx, request, from) })
		}, err
	}
}

// MethodWith takes a subject, and something that qualifies it.
type MethodWith[Subject, With, Reply any] string

type qualified[Subject, With any] struct {
	Subject Subject
	With    With
}

// Call calls the method.
func (m MethodWith[Subject, With, Reply]) Call(ctx context.Context, c *Conn, subject Subject, with With) (Reply, error) {
	return Method[qualified[Subject, With], Reply](m).Call(ctx, c, qualified[Subject, With]{subject, with})
}

// Bind returns the call with its request.
func (m MethodWith[Subject, With, Reply]) Bind(subject Subject, with With) Bound[Reply] {
	return func(ctx context.Context, c *Conn) (Reply, error) { return m.Call(ctx, c, subject, with) }
}

// Handle makes a server answer the method.
func (m MethodWith[Subject, With, Reply]) Handle(s *Server, answer func(context.Context, Subject, With) (Reply, error)) {
	Method[qualified[Subject, With], Reply](m).Handle(s, func(ctx context.Context, r qualified[Subject, With]) (Reply, error) {
		return answer(ctx, r.Subject, r.With)
	})
}

// Query may block, and answers with an index, even when it finds nothing.
type Query[Key, Value any] string

// QueryFunc answers a Query.
type QueryFunc[Key, Value any] = func(context.Context, Key, structs.Wait) (Value, uint64, error)

type indexed[Value any] struct {
	Value Value
	Index uint64
}

// Call asks the query.
func (q Query[Key, Value]) Call(ctx context.Context, c *Conn, key Key, wait structs.Wait) (Value, uint64, error) {
	reply, err := MethodWith[Key, structs.Wait, indexed[Value]](q).Call(ctx, c, key, wait)
	return reply.Value, reply.Index, err
}

// Handle makes a server answer the query.
func (q Query[Key, Value]) Handle(s *Server, answer QueryFunc[Key, Value]) {
	MethodWith[Key, structs.Wait, indexed[Value]](q).Handle(s, func(ctx context.Context, key Key, wait structs.Wait) (indexed[Value], error) {
		value, index, err := answer(ctx, key, wait)
		return indexed[Value]{value, index}, err
	})
}

// None is the request or the reply of a method that has none.
type None = struct{}
