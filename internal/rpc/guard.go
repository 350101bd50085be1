package rpc

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// Guard judges a call before it is answered. It returns a refusal, or the context to
// answer under, which it may end with a refusal as the cause.
type Guard func(context.Context, Call) (context.Context, error)

// Call is what a [Guard] is told of one, besides its [Caller].
type Call struct {
	Method  string
	Subject any  // the first argument
	Stale   bool // it is a query that allows a stale answer
}

// About is any method whose first argument is a Subject.
type About[Subject any] interface {
	about(Subject) string
}

func (m Method[Request, _]) about(Request) string        { return string(m) }
func (m MethodWith[Subject, _, _]) about(Subject) string { return string(m) }
func (q Query[Key, _]) about(Key) string                 { return string(q) }
func (t Tunnel[Request]) about(Request) string           { return string(t) }
func (m Standby[Request, _]) about(Request) string       { return string(m) }

// NameOf returns the name of a method.
func NameOf[Subject any](method About[Subject]) string {
	var none Subject
	return method.about(none)
}

// SetGuard has every call judged, but for a peer's, which has judged its own caller.
func (s *Server) SetGuard(guard Guard) { s.guard = guard }

// Methods returns the names of all that the server answers, in order.
func (s *Server) Methods() []string { return slices.Sorted(maps.Keys(s.handlers)) }

// compound is a request that wraps its subject.
type compound interface {
	describe(*Call)
}

func (q qualified[Subject, With]) describe(call *Call) {
	wait, _ := any(q.With).(structs.Wait)
	call.Subject, call.Stale = q.Subject, wait.Stale
}

func (r standbyRequest[Request]) describe(call *Call) { call.Subject = r.Request }

// guarded is the one way by which a request reaches its answer.
func guarded[Request any](
	ctx context.Context, guard Guard, method string, request Request, answer func(context.Context) (any, error),
) (any, error) {
	if guard == nil || CallerOf(ctx).Peer {
		return answer(ctx)
	}
	call := Call{Method: method, Subject: request}
	if wrapped, ok := call.Subject.(compound); ok {
		wrapped.describe(&call)
	}
	ctx, err := guard(ctx, call)
	if err != nil {
		return nil, err
	}
	reply, err := answer(ctx)
	if far, ok := reply.(farEnd); ok {
		context.AfterFunc(ctx, func() { _ = far.Close() })
	}
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, structs.ErrDenied) {
		err = cause
	}
	return reply, err
}
