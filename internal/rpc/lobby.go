package rpc

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/drover-sched/drover/internal/overload"
)

// maxHandshakeBytes is room for a long chain of certificates.
const maxHandshakeBytes = 64 << 10

// lobby holds the connections whose handshakes are unfinished.
//
// Any of them may be a peer's, so a full lobby turns no newcomer away. It drops
// the oldest connection of the address that has the most there.
type lobby struct {
	size    int
	timeout time.Duration
	full    overload.Limit

	mu      sync.Mutex
	count   int
	waiting map[netip.Addr][]*newcomer // oldest first
}

func newLobby(size int, timeout time.Duration, full overload.Limit) *lobby {
	return &lobby{size: size, timeout: timeout, full: full, waiting: map[netip.Addr][]*newcomer{}}
}

// newcomer is a connection that can send only so much until it has left the lobby.
type newcomer struct {
	net.Conn
	client  netip.Addr
	timeout *time.Timer
	read    int
	known   bool
}

func (n *newcomer) Read(into []byte) (int, error) {
	if n.known {
		return n.Conn.Read(into)
	}
	if n.read >= maxHandshakeBytes {
		return 0, errors.New("its handshake is too long")
	}
	count, err := n.Conn.Read(into[:min(len(into), maxHandshakeBytes-n.read)])
	n.read += count
	return count, err
}

func (l *lobby) enter(conn net.Conn) *newcomer {
	n := &newcomer{Conn: conn, client: overload.ClientOf(conn), timeout: time.AfterFunc(l.timeout, func() { _ = conn.Close() })}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.count >= l.size {
		l.dropOne()
	}
	l.waiting[n.client] = append(l.waiting[n.client], n)
	l.count++
	return n
}

func (l *lobby) dropOne() {
	var most []*newcomer
	for _, theirs := range l.waiting {
		if len(theirs) > len(most) {
			most = theirs
		}
	}
	_, _ = most[0].Close(), l.full.Refuse() // It could not be told yet.
	l.remove(most[0])
}

// leave must be called by the goroutine that made the handshake, before any other reads.
func (l *lobby) leave(n *newcomer) {
	n.timeout.Stop()
	n.known = true
	l.mu.Lock()
	defer l.mu.Unlock()
	l.remove(n)
}

func (l *lobby) remove(n *newcomer) {
	theirs := l.waiting[n.client]
	i := slices.Index(theirs, n)
	if i < 0 {
		return
	}
	l.count--
	if l.waiting[n.client] = slices.Delete(theirs, i, i+1); len(theirs) == 1 {
		delete(l.waiting, n.client)
	}
}
