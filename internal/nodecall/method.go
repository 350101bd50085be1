package nodecall

import (
	"context"

	"github.com/drover-sched/drover/structs"
)

// Method has one request and one reply.
type Method[Request, Reply any] structs.NodeMethod

// Call calls the method.
func (m Method[Request, Reply]) Call(ctx context.Context, to Target, request Request) (reply Reply, err error) {
	call, err := start(ctx, to, structs.NodeMethod(m), request)
	if err != nil {
		return reply, err
	}
	defer call.hangUp()
	result, err := call.await(kindResult)
	if err == nil {
		err = call.decode(result, &reply)
	}
	return reply, err
}

// Handle makes a node answer the method.
func (m Method[Request, Reply]) Handle(n *Node, answer func(ctx context.Context, allocID string, request Request) (Reply, error)) {
	handle(n, structs.NodeMethod(m), func(ctx context.Context, call *incoming, request Request) (any, error) {
		return answer(ctx, call.header.AllocID, request)
	})
}
