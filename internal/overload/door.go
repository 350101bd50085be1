package overload

import (
	"cmp"
	"math"
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	defaultMaxConns     = 65_536
	defaultMaxPerClient = 1024

	// A connection past a limit is kept for a moment, in which it is told why it
	// is refused, and may still deliver a heartbeat.
	maxSurplus          = 1024
	maxSurplusPerClient = 256
	surplusLife         = 2 * time.Second
)

// Door counts a listener's connections, in all and by client. It is safe for concurrent use.
type Door struct {
	maxConns, maxPerClient, maxLoopback int
	inAll, perClient                    Limit

	mu              sync.Mutex
	seated, surplus census
}

// NewDoor returns the door of a protocol. A limit of 0 means the default, and a negative one none.
func NewDoor(protocol string, maxConns, maxPerClient int, refusals Refusals) *Door {
	return &Door{
		maxConns:     orNone(cmp.Or(maxConns, min(defaultMaxConns, maxOpenFiles()/4*3))), // The disk and the peers need some too.
		maxPerClient: orNone(cmp.Or(maxPerClient, defaultMaxPerClient)),
		maxLoopback:  orNone(cmp.Or(maxPerClient, -1)), // It may be a proxy for everyone.
		inAll:        refusals.Limit(protocol+"_max_conns", "it has too many connections"),
		perClient:    refusals.Limit(protocol+"_max_conns_per_client", "it has too many connections from this address"),
	}
}

func orNone(limit int) int {
	if limit < 0 {
		return math.MaxInt
	}
	return limit
}

// Seat is one connection's place behind a door.
type Seat struct {
	// Past is the limit that the connection is past, if any. The door then closes it soon.
	Past *Limit
	// Leave must be called once, when the connection has ended.
	Leave func()
}

// Admit closes a connection, and reports false, if there is no room even to refuse it politely.
func (d *Door) Admit(conn net.Conn) (Seat, bool) {
	client := ClientOf(conn)
	d.mu.Lock()
	defer d.mu.Unlock()
	past := d.limitPassed(client)
	switch {
	case past == nil:
		d.seated.add(client, 1)
		return Seat{Leave: func() { d.leave(&d.seated, client) }}, true
	case d.surplus.all < maxSurplus && d.surplus.by[client] < maxSurplusPerClient:
		d.surplus.add(client, 1)
		end := time.AfterFunc(surplusLife, func() { _ = conn.Close() })
		return Seat{Past: past, Leave: func() { end.Stop(); d.leave(&d.surplus, client) }}, true
	}
	past.refusals.Inc()
	_ = conn.Close()
	return Seat{}, false
}

func (d *Door) limitPassed(client netip.Addr) *Limit {
	allowed := d.maxPerClient
	if client.IsLoopback() {
		allowed = d.maxLoopback
	}
	switch {
	case d.seated.by[client] >= allowed:
		return &d.perClient
	case d.seated.all >= d.maxConns:
		return &d.inAll
	}
	return nil
}

func (d *Door) leave(from *census, client netip.Addr) {
	d.mu.Lock()
	defer d.mu.Unlock()
	from.add(client, -1)
}

// Open returns the number of connections.
func (d *Door) Open() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.seated.all + d.surplus.all
}

// MaxConns returns the limit in force.
func (d *Door) MaxConns() int { return d.maxConns }

// ClientOf returns the IP address at the other end of a connection, or the zero value.
func ClientOf(conn net.Conn) netip.Addr {
	remote, _ := conn.RemoteAddr().(*net.TCPAddr)
	return remote.AddrPort().Addr().Unmap()
}

type census struct {
	all int
	by  map[netip.Addr]int
}

func (c *census) add(client netip.Addr, change int) {
	if c.by == nil {
		c.by = map[netip.Addr]int{}
	}
	c.all += change
	if c.by[client] += change; c.by[client] == 0 {
		delete(c.by, client)
	}
}
