package rpc

import (
	"context"

	"github.com/drover-sched/drover/client/mtls"
)

// Caller is what a server knows of whoever makes a call.
type Caller struct {
	Address string
	Role    mtls.Role // of its certificate; empty without TLS
	Peer    bool      // it was admitted as one of the cluster's servers
	Token   string
}

type callerKey struct{}

func withCaller(ctx context.Context, from Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, from)
}

// CallerOf returns the caller of a handler, or the zero value if the context is no handler's.
func CallerOf(ctx context.Context) Caller {
	from, _ := ctx.Value(callerKey{}).(Caller)
	return from
}
