//go:build linux

package faults

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sched/drover/internal/rpc"
)

// network carries all RPC and raft traffic, through a relay in front of each server.
//
// A partition closes nothing. What is sent across one is held, and arrives when
// it heals, as with TCP's retransmissions: even if its sender has given up or died.
type network struct {
	ctx    context.Context
	agents []*agent

	mu      sync.Mutex
	cuts    []*cut
	changed chan struct{}
}

// flow is one direction of one connection. A nil agent is one of the test's own clients.
type flow struct{ from, to, dialer *agent }

// cut reports whether a partition stops a flow.
type cut func(flow) bool

func (n *network) partition(stops cut) (heal func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cuts = append(n.cuts, &stops)
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.cuts = slices.DeleteFunc(n.cuts, func(c *cut) bool { return c == &stops })
		close(n.changed)
		n.changed = make(chan struct{})
	}
}

// awaitPassage returns false if the test ends first.
func (n *network) awaitPassage(f flow) bool {
	for {
		n.mu.Lock()
		stopped, changed := slices.ContainsFunc(n.cuts, func(stops *cut) bool { return (*stops)(f) }), n.changed
		n.mu.Unlock()
		if !stopped {
			return true
		}
		select {
		case <-changed:
		case <-n.ctx.Done():
			return false
		}
	}
}

func (n *network) relay(listener net.Listener, server *agent) {
	context.AfterFunc(n.ctx, func() { _ = listener.Close() })
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go n.carry(conn, server)
	}
}

func (n *network) carry(near net.Conn, server *agent) {
	defer near.Close()
	p, err := server.listening()
	if err != nil || p.rpc == "" {
		return
	}
	far, err := net.Dial("tcp", p.rpc)
	if err != nil {
		return
	}
	defer far.Close()
	// The greetings cross any partition, as the dialer says who it is only after them.
	if passOnce(far, near) != nil || passOnce(near, far) != nil {
		return
	}
	var opening bytes.Buffer
	var hello rpc.Hello
	if decoder, err := rpc.Receive(io.TeeReader(near, &opening), 1<<20); err != nil || decoder.Decode(&hello) != nil {
		return
	}
	dialer := n.dialerOf(near, hello)
	out, back := flow{dialer, server, dialer}, flow{server, dialer, dialer}
	if !n.awaitPassage(out) || !n.awaitPassage(back) {
		return
	}
	var copying sync.WaitGroup
	copying.Go(func() { n.copy(far, io.MultiReader(&opening, near), out) })
	n.copy(near, far, back)
	copying.Wait()
}

func passOnce(to, from net.Conn) error {
	buffer := make([]byte, 256)
	count, err := from.Read(buffer)
	if err == nil {
		_, err = to.Write(buffer[:count])
	}
	return err
}

// copy holds back the end of the stream too.
func (n *network) copy(to net.Conn, from io.Reader, f flow) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		count, ended := from.Read(buffer)
		if !n.awaitPassage(f) {
			return
		}
		if _, err := to.Write(buffer[:count]); err != nil || ended != nil {
			return
		}
	}
}

// dialerOf takes a server's word. A node gives none, so the kernel is asked, which is too slow for servers' many dials.
func (n *network) dialerOf(conn net.Conn, hello rpc.Hello) *agent {
	dialled := func(a *agent) bool {
		identity, _ := os.ReadFile(a.path("data/server/drover.json")) // A node has none.
		return bytes.Contains(identity, []byte(hello.From))
	}
	if hello.From == "" {
		socket := farSocket(conn)
		dialled = func(a *agent) bool { return a.address == "" && a.owns(socket) }
	}
	if i := slices.IndexFunc(n.agents, dialled); i >= 0 {
		return n.agents[i]
	}
	return nil
}

// farSocket names the other end of a connection as /proc/PID/fd does, or returns "" if it has gone.
func farSocket(conn net.Conn) string {
	const local, remote, inode = 1, 2, 9 // columns
	has := func(column string, address net.Addr) bool {
		return strings.HasSuffix(column, fmt.Sprintf(":%04X", address.(*net.TCPAddr).Port))
	}
	for range 3 { // A reading may miss a row while others come and go.
		table, _ := os.ReadFile("/proc/net/tcp")
		for line := range strings.Lines(string(table)) {
			if row := strings.Fields(line); len(row) > inode && has(row[local], conn.RemoteAddr()) && has(row[remote], conn.LocalAddr()) {
				return "socket:[" + row[inode] + "]"
			}
		}
	}
	return ""
}
