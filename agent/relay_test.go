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
	"github.com/drover-sched/drover/structs"
)

// relay carries TCP connections to a server, until a test breaks it.
type relay struct {
	target string

	mu      sync.Mutex
	broken  bool
	clients []net.Conn
	servers []net.Conn
}

// newRelayedCluster has its agent speak RPC through a relay. The server never takes
// the node for silent, so a slow machine changes no outcome.
func newRelayedCluster(t *testing.T) (*cluster, *relay) {
	c := newClusterWith(t, server.Config{RPCAddr: "127.0.0.1:0", MinHeartbeatTTL: 600 * time.Millisecond, HeartbeatGrace: time.Hour})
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

// The real RPC client is what this test adds to those of disconnect_test.go.
func TestStopOnClientAfterFailsWorkThatTheServerStillWants(t *testing.T) {
	t.Parallel()
	for name, breakRelay := range map[string]func(*relay){"calls fail": (*relay).cut, "calls hang": (*relay).stall} {
		t.Run(name, func(t *testing.T) {
			c, relay := newRelayedCluster(t)
			a := c.startAgent()
			bystander := shellJob(structs.JobTypeBatch, "sleep 600")
			bystander.ID = "bystander"
			c.submit(bystander)
			job := shellJob(structs.JobTypeBatch, politeScript)
			job.Groups[0].ShutdownDelay, job.Groups[0].Tasks[0].ShutdownDelay = time.Hour, time.Hour
			c.submit(disconnecting(job, structs.DisconnectPolicy{StopOnClientAfter: 200 * time.Millisecond}))
			logs := c.follow(a, c.allocThat(isRunning))
			c.expect(logs, "up\n")

			breakRelay(relay)
			c.expectEnd(logs, "bye\n")
			relay.restore()
			alloc := c.allocThat((*structs.Allocation).Finished)
			must.Eq(t, structs.ClientFailed, alloc.Client)
			must.StrContains(t, eventOf(alloc, "Disconnected"), "stop_on_client_after of 200ms")
			c.job = bystander.Key()
			must.Eq(t, "", eventOf(c.allocThat(isRunning), "Disconnected"))
		})
	}
}
