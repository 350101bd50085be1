package overload

import (
	"io"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestAMeterChargesWhatHasArrived(t *testing.T) {
	budget := NewBudget(100, NewRefusals().Limit("bytes", "it is full"))
	read := func(size int) (*Meter, error) {
		m := &Meter{Budget: budget, From: strings.NewReader(strings.Repeat("x", size))}
		_, err := io.ReadAll(m)
		return m, err
	}
	held, err := read(FreeBytes + 70)
	must.NoError(t, err)
	_, err = read(FreeBytes + 31)
	must.ErrorIs(t, err, structs.ErrOverloaded)
	_, err = read(FreeBytes)
	must.NoError(t, err)
	must.Eq(t, 70, budget.Used())

	held.Release()
	held.Release()
	must.Eq(t, 0, budget.Used())
}

// caller is a connection from an address that this machine does not have.
type caller struct {
	net.Conn
	ip     string
	closed atomic.Bool
}

func (c *caller) Close() error { c.closed.Store(true); return nil }

func (c *caller) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(c.ip), 1))
}

func TestADoorCountsByClientAndInAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		door := NewDoor("rpc", 3, 2, NewRefusals())
		var callers []*caller
		var seats []Seat
		enter := func(ip, wantPast string) {
			c := &caller{ip: ip}
			seat, ok := door.Admit(c)
			must.True(t, ok)
			callers, seats = append(callers, c), append(seats, seat)
			if must.Eq(t, wantPast != "", seat.Past != nil); seat.Past != nil {
				must.ErrorContains(t, seat.Past.Refuse(), wantPast)
			}
		}
		enter("192.0.2.1", "")
		enter("::ffff:192.0.2.1", "")
		enter("192.0.2.1", "(rpc_max_conns_per_client)")
		enter("192.0.2.2", "")
		enter("192.0.2.3", "(rpc_max_conns)")

		time.Sleep(surplusLife)
		synctest.Wait()
		for i, seat := range seats {
			must.Eq(t, seat.Past != nil, callers[i].closed.Load())
			seat.Leave()
		}
		must.Eq(t, 0, door.Open())
		must.MapEmpty(t, door.seated.by)
		enter("192.0.2.1", "")
	})
}

func TestByDefaultOnlyLoopbackMayHaveAnyNumber(t *testing.T) {
	const tries = defaultMaxPerClient + maxSurplusPerClient + 10
	for ip, want := range map[string]int{"127.0.0.1": tries, "::1": tries, "192.0.2.1": tries - 10} {
		door := NewDoor("http", -1, 0, NewRefusals())
		for range tries {
			c := &caller{ip: ip}
			_, ok := door.Admit(c)
			must.Eq(t, !ok, c.closed.Load())
		}
		must.Eq(t, want, door.Open())
	}
}
