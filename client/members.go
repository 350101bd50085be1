package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// Members returns the cluster's servers as the leader knows them or, if stale, as the one that answers does.
func (c *Client) Members(ctx context.Context, options structs.ReadOptions) (structs.Membership, error) {
	return rpc.Members.Call(ctx, c.conn, options)
}

// Join introduces the server that answers to others, and returns how many of those answered.
func (c *Client) Join(ctx context.Context, addresses []string) (int, error) {
	return rpc.Join.Call(ctx, c.conn, addresses)
}

// RemoveServer takes a server that has stopped for good out of the cluster.
func (c *Client) RemoveServer(ctx context.Context, server string) error {
	_, err := rpc.RemoveServer.Call(ctx, c.conn, server)
	return err
}

// TransferLeadership hands the leadership to a server or, with "", to any other.
func (c *Client) TransferLeadership(ctx context.Context, server string) error {
	_, err := rpc.TransferLeadership.Call(ctx, c.conn, server)
	return err
}
