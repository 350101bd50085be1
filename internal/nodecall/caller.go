package nodecall

import (
	"cmp"
	"context"
	"fmt"
	"net"

	"github.com/drover-sched/drover/structs"
)

// Target is whom a call is for, and how to get there.
type Target struct {
	Dial            func(context.Context, structs.NodeCall) (net.Conn, error)
	AllocID, NodeID string
}

func (t Target) String() string {
	if t.AllocID != "" {
		return "the node of allocation " + t.AllocID
	}
	return "node " + t.NodeID
}

// outgoing is a call in progress, as its caller sees it.
type outgoing struct {
	wire
	to     Target
	ctx    context.Context
	cancel context.CancelFunc
}

// start sends a request. The call lasts until ctx ends or hangUp is called.
func start(ctx context.Context, to Target, method structs.NodeMethod, request any) (*outgoing, error) {
	conn, err := to.Dial(ctx, structs.NodeCall{Method: method, AllocID: to.AllocID, NodeID: to.NodeID})
	if err != nil {
		return nil, err
	}
	call := &outgoing{wire: wire{conn: conn}, to: to}
	call.ctx, call.cancel = context.WithCancel(ctx)
	context.AfterFunc(call.ctx, func() { _ = conn.Close() })
	if call.send(kindRequest, request) != nil {
		defer call.hangUp()
		return nil, call.lost()
	}
	return call, nil
}

func (c *outgoing) hangUp() { c.cancel() }

// next returns the node's next message, or its failure.
func (c *outgoing) next() (message, error) {
	m, err := c.receive()
	if err != nil {
		return m, c.lost()
	}
	if m.kind != kindFailure {
		return m, nil
	}
	failure := &structs.Error{}
	return m, cmp.Or[error](c.decode(m, failure), failure)
}

// await skips to a message of one kind.
func (c *outgoing) await(k kind) (message, error) {
	for {
		if m, err := c.next(); err != nil || m.kind == k {
			return m, err
		}
	}
}

func (c *outgoing) decode(m message, into any) error {
	if err := m.value.Decode(into); err != nil {
		return fmt.Errorf("the answer of %s cannot be read: %v", c.to, err) //nolint:errorlint // It must not pass for io.EOF.
	}
	return nil
}

func (c *outgoing) lost() error {
	return cmp.Or(c.ctx.Err(), structs.ErrUnavailable.Withf("the connection to %s was lost", c.to))
}
