// Package client calls a drover server over RPC. Its methods are those of the
// embedded server in package server, which documents them in full, so code can
// be written against either.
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
	assignments sync.Map // by node ID
}

// Config describes a client of a cluster that has TLS or access control.
type Config struct {
	Servers []string       // TCP addresses, such as "127.0.0.1:4647"
	Token   string         // the secret of an ACL token
	TLS     *mtls.Identity // nil means none
}

// New returns a client of the cluster that has servers at these TCP addresses.
func New(servers ...string) *Client { return NewWith(Config{Servers: servers}) }

// NewWith is New with credentials.
func NewWith(config Config) *Client {
	return &Client{conn: rpc.NewConn(rpc.Config{Addresses: config.Servers, Token: config.Token, Dialer: rpc.Dialer{TLS: config.TLS}})}
}

// Close ends the connection, and with it every call in progress.
func (c *Client) Close() error { return c.conn.Close() }
