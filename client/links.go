package client

import (
	"context"
	"net"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// ServeNode attaches a node, whose calls then arrive over this client's own
// connection. It returns when the attachment ends, and always with an error.
func (c *Client) ServeNode(ctx context.Context, auth structs.NodeAuth, serve func(context.Context, structs.NodeCall, net.Conn)) error {
	return rpc.ServeNode.Call(ctx, c.conn, auth, serve)
}

// DialNode opens a call to a node, which the server relays. Package remote makes use of it.
func (c *Client) DialNode(ctx context.Context, call structs.NodeCall) (net.Conn, error) {
	return rpc.DialNode.Dial(ctx, c.conn, call)
}
