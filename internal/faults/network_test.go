//go:build linux

package faults

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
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
	if _, err := server.listening(); err != nil {
		return
	}
	dialer := n.dialerOf(near)
	out, back := flow{dialer, server, dialer}, flow{server, dialer, dialer}
	if !n.awaitPassage(out) || !n.awaitPassage(back) {
		return
	}
	p, err := server.listening()
	if err != nil || p.rpc == "" {
		return
	}
	far, err := net.Dial("tcp", p.rpc)
	if err != nil {
		return
	}
	defer far.Close()
	var copying sync.WaitGroup
	copying.Go(func() { n.copy(far, near, out) })
	n.copy(near, far, back)
	copying.Wait()
}

// copy holds back the end of the stream too.
func (n *network) copy(to, from net.Conn, f flow) {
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

// dialerOf asks the kernel whose connection this is, as all come from one address.
func (n *network) dialerOf(conn net.Conn) *agent {
	socket := farSocket(conn)
	if i := slices.IndexFunc(n.agents, func(a *agent) bool { return a.owns(socket) }); i >= 0 {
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
