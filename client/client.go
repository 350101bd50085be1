// Package client calls a drover server over RPC. Its methods are those of the
// embedded server in package server, which documents them in full, so code can
// be written against either.
package client

import (
	"sync"

	"github.com/drover-sched/drover/internal/rpc"
)

// Client is a connection to a server. It is safe for concurrent use.
//
// It connects when first used, and again after the connection breaks. A call
// that cannot reach the server fails with [structs.ErrUnavailable], and is not
// repeated: a write may or may not have been made.
type Client struct {
	conn        *rpc.Conn
	assignments sync.Map // by node ID
}

// New returns a client of the server at a TCP address such as "127.0.0.1:4647".
func New(address string) *Client { return &Client{conn: rpc.NewConn(address)} }

// Close ends the connection, and with it every call in progress.
func (c *Client) Close() error { return c.conn.Close() }
