// Package client calls a drover cluster over RPC. Start with [New].
//
// A [Client] has the calls of the embedded server in package server, with the same
// signatures and the same kinds of error, so code can be written against either.
// That package documents each in full, and explains writes, blocking queries and errors.
//
// Its sub-packages add mutual TLS (mtls), logs, files and commands in running
// allocations (remote), and a driver for integration tests (appdriver).
package client

import (
	"sync"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/rpc"
)

// Client is a connection to a server. It is safe for concurrent use.
//
// It connects when first used, and again after the connection breaks. It learns the
// addresses of a cluster's other servers from its first answer. Once it knows of
// several, a call that meets a dead server or one with no leader goes on to another,
// for up to 15 seconds, and a write that is so repeated is applied once.
//
// A call that still fails with [structs.ErrUnavailable] may or may not have made its write.
type Client struct {
	conn        *rpc.Conn
	assignments sync.Map // of assignment, by node ID
}

// Config describes a client. Only Servers is required.
type Config struct {
	// Servers is the RPC addresses of one or more of the cluster's servers, such as "127.0.0.1:4647".
	Servers []string
	// Token is the secret of an ACL token, for a cluster that has access control on.
	Token string
	// TLS is the client's certificate, for a cluster that demands one. Nil connects in the clear.
	TLS *mtls.Identity
}

// New returns a client of a cluster. It connects only when it is first used.
func New(config Config) *Client {
	return &Client{conn: rpc.NewConn(rpc.Config{Addresses: config.Servers, Token: config.Token, Dialer: rpc.Dialer{TLS: config.TLS}})}
}

// Close ends the connection, and with it every call in progress.
func (c *Client) Close() error { return c.conn.Close() }
