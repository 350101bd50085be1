//go:build unix

package agent_test

import (
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/server"
)

// relay carries TCP connections to a server, until a test breaks it.
type relay struct {
	target string

	mu      sync.Mutex
	broken  bool
	clients []net.Conn
	servers []net.Conn
}

// newRelayedCluster has its agent speak RPC through a relay. The server takes
// the node for silent after a short TTL and the grace.
func newRelayedCluster(t *testing.T, grace time.Duration) (*cluster, *relay) {
	c := newClusterWith(t, server.Config{RPCAddr: "127.0.0.1:0", MinHeartbeatTTL: 600 * time.Millisecond, HeartbeatGrace: grace})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.NoError(t, err)
	r, remote := &relay{target: c.server.RPCAddr()}, client.New(client.Config{Servers: []string{listener.Addr().String()}})
	t.Cleanup(func() {
		remote.Close()
		listener.Close()
		r.cut()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			r.carry(conn)
		}
	}()
	c.config.Server = remote
	return c, r
}

func (r *relay) carry(from net.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.broken {
		from.Close()
		return
	}
	to, err := net.Dial("tcp", r.target)
	if err != nil {
		from.Close()
		return
	}
	r.clients, r.servers = append(r.clients, from), append(r.servers, to)
	go func() { _, _ = io.Copy(to, from) }()
	go func() { _, _ = io.Copy(from, to) }()
}

// stall breaks the relay without a word to the client, whose calls then hang.
func (r *relay) stall() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.broken = true
	for _, conn := range r.servers {
		conn.Close()
	}
}

// cut breaks the relay so that calls fail at once.
func (r *relay) cut() {
	r.stall()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.clients {
		conn.Close()
	}
}

func (r *relay) restore() {
	r.cut()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.broken = false
}
