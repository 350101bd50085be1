package nodecall

import (
	"context"
	"fmt"
	"net"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/structs"
)

// Node answers calls with the handlers that were added before it serves.
type Node struct {
	logger   hclog.Logger
	handlers map[structs.NodeMethod]handler
}

type handler func(context.Context, *incoming) (result any, err error)

// NewNode returns a node with no methods.
func NewNode(logger hclog.Logger) *Node { return &Node{logger, map[structs.NodeMethod]handler{}} }

// incoming is a call in progress, as the node sees it.
type incoming struct {
	wire
	header  structs.NodeCall
	request message
	input   *input
}

func handle[Request any](n *Node, method structs.NodeMethod, answer func(context.Context, *incoming, Request) (any, error)) {
	n.handlers[method] = func(ctx context.Context, call *incoming) (any, error) {
		var request Request
		if err := call.request.value.Decode(&request); err != nil {
			return nil, structs.ErrInvalid.Withf("the request cannot be read: %v", err)
		}
		return answer(ctx, call, request)
	}
}

// Serve answers one call, and closes its connection. It returns when the caller
// has hung up or ctx has ended, and the handler has returned.
func (n *Node) Serve(ctx context.Context, header structs.NodeCall, conn net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	call := &incoming{wire: wire{conn: conn}, header: header}
	var err error
	if call.request, err = call.receive(); err != nil || call.request.kind != kindRequest {
		return
	}
	call.input = newInput(ctx, &call.wire)
	hungUp := make(chan struct{})
	go func() {
		defer close(hungUp)
		defer cancel()
		call.input.listen()
	}()
	// An answer that cannot be sent has nobody left to hear of that. Nor does a
	// cancelled call answer, as its handler may have stopped short without an error.
	switch result, err := n.run(ctx, call); {
	case ctx.Err() != nil:
	case err != nil:
		_ = call.send(kindFailure, toFailure(err))
	default:
		_ = call.send(kindResult, result)
	}
	<-hungUp
}

// run keeps a panic in one call from ending the agent.
func (n *Node) run(ctx context.Context, call *incoming) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			n.logger.Error("a call panicked", "method", call.header.Method, "panic", cause, "stack", hclog.Stacktrace())
			err = fmt.Errorf("the node panicked: %v", cause)
		}
	}()
	answer := n.handlers[call.header.Method]
	if answer == nil {
		return nil, structs.ErrInvalid.Withf("this node has no method %.80q; it may be older than the caller", call.header.Method)
	}
	return answer(ctx, call)
}
