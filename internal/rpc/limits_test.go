package rpc

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/overload"
	"github.com/drover-sched/drover/structs"
)

const hold Method[string, None] = "Hold"

// limited is a server with limits, which admits any peer.
type limited struct {
	*Server
	t       *testing.T
	address string
	held    chan struct{}
}

func (*limited) Admit(Hello, mtls.Role) error               { return nil }
func (*limited) Addresses() []string                        { return nil }
func (*limited) ServeRaft(_ context.Context, conn net.Conn) { _, _ = io.WriteString(conn, "raft") }

func startLimited(t *testing.T, limits Limits) *limited {
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	listener := listen(t)
	l := &limited{t: t, address: listener.Addr().String(), held: make(chan struct{})}
	l.Server = NewServer(ServerConfig{Logger: hclog.NewNullLogger(), Cluster: l, Limits: limits})
	echo.Handle(l.Server, func(_ context.Context, text string) (string, error) { return text, nil })
	Heartbeat.Handle(l.Server, func(context.Context, structs.NodeAuth) (time.Duration, error) { return time.Second, nil })
	ReportAllocations.Handle(l.Server, func(context.Context, structs.NodeAuth, []structs.AllocReport) (receipt, error) { return receipt{}, nil })
	hold.Handle(l.Server, func(ctx context.Context, _ string) (None, error) {
		l.held <- struct{}{}
		<-ctx.Done()
		return None{}, ctx.Err()
	})
	serving.Go(func() { l.Serve(t.Context(), listener) })
	return l
}

func (l *limited) connect(hello Hello) *Conn {
	conn := NewConn(Config{Addresses: []string{l.address}, Dialer: Dialer{Hello: func() Hello { return hello }}})
	l.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// hold returns once the server has the call.
func (l *limited) hold(conn *Conn, size int) {
	go func() { _, _ = hold.Call(l.t.Context(), conn, strings.Repeat("x", size)) }()
	<-l.held
}

func (l *limited) until(holds func() bool) {
	l.t.Helper()
	must.Wait(l.t, wait.InitialSuccess(wait.BoolFunc(holds), wait.Timeout(time.Minute), wait.Gap(time.Millisecond)))
}

func TestPastALimitOnlyHeartbeatsAndPeersAreServed(t *testing.T) {
	const large = 300 << 10 // more than a stream's window
	for name, c := range map[string]struct {
		limits    Limits
		otherConn bool
	}{
		"rpc_max_conns":            {Limits{MaxConns: 1}, true},
		"rpc_max_conns_per_client": {Limits{MaxConnsPerClient: 1}, true},
		"rpc_max_calls":            {Limits{MaxCalls: 1}, true},
		"rpc_max_calls_per_conn":   {Limits{MaxCallsPerConn: 1}, false},
		"rpc_max_request_bytes":    {Limits{MaxRequestBytes: large}, false},
	} {
		t.Run(name, func(t *testing.T) {
			l, text := startLimited(t, c.limits), strings.Repeat("x", large)
			hog := l.connect(Hello{})
			l.hold(hog, large)
			conn := hog
			if c.otherConn {
				conn = l.connect(Hello{})
			}
			_, err := echo.Call(t.Context(), conn, text)
			must.ErrorIs(t, err, structs.ErrOverloaded)
			must.ErrorContains(t, err, "("+name+")")
			must.Eq(t, strings.HasPrefix(name, "rpc_max_conns"), IsElsewhere(err))

			_, err = Heartbeat.Call(t.Context(), conn, structs.NodeAuth{})
			must.NoError(t, err)
			peer := l.connect(Hello{From: "peer"})
			l.hold(peer, large)
			_, err = echo.Call(t.Context(), peer, text)
			must.NoError(t, err)
			raft, err := Dialer{Hello: func() Hello { return Hello{From: "peer", Raft: true} }}.Dial(t.Context(), l.address, time.Minute)
			must.NoError(t, err)
			said, err := io.ReadAll(raft)
			must.NoError(t, errors.Join(err, raft.Close()))
			must.Eq(t, "raft", string(said))

			must.NoError(t, errors.Join(hog.Close(), conn.Close()))
			l.until(func() bool { return l.bounds.door.Open()+l.bounds.calls.Used()+l.bounds.userBytes.Used() == 0 })
			_, err = echo.Call(t.Context(), l.connect(Hello{}), text)
			must.NoError(t, err)
		})
	}
}

func TestSubmissionsCannotSpendTheBytesOfReports(t *testing.T) {
	l := startLimited(t, Limits{MaxRequestBytes: 100 << 10})
	conn := l.connect(Hello{})
	l.hold(conn, 100<<10)
	report := func(size int) error {
		_, err := ReportAllocations.Call(t.Context(), conn, structs.NodeAuth{}, []structs.AllocReport{{ID: strings.Repeat("x", size)}})
		return err
	}
	must.NoError(t, report(90<<10))
	must.ErrorIs(t, report(110<<10), structs.ErrOverloaded)
}

func TestASilentConnectionIsDropped(t *testing.T) {
	for name, limits := range map[string]Limits{"in time": {HandshakeTimeout: time.Millisecond}, "for a newcomer": {MaxHandshakes: 1}} {
		t.Run(name, func(t *testing.T) {
			l := startLimited(t, limits)
			silent, err := net.Dial("tcp", l.address)
			must.NoError(t, err)
			defer silent.Close()
			if limits.MaxHandshakes > 0 {
				_, err = echo.Call(t.Context(), l.connect(Hello{From: "peer"}), "")
				must.NoError(t, err)
			}
			must.NoError(t, silent.SetDeadline(time.Now().Add(greetingTimeout/2)))
			_, err = io.ReadAll(silent)
			must.NoError(t, err)
		})
	}
}

// visitor is a connection from an address that this machine does not have.
type visitor struct {
	net.Conn
	ip     string
	closed bool
}

func (v *visitor) Close() error                  { v.closed = true; return nil }
func (v *visitor) Read(into []byte) (int, error) { return len(into), nil }

func (v *visitor) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(v.ip), 1))
}

func TestAFullLobbyDropsTheBusiestAddressFirst(t *testing.T) {
	l := newLobby(3, time.Hour, overload.NewRefusals().Limit("full", ""))
	visitors := []*visitor{{ip: "192.0.2.1"}, {ip: "192.0.2.2"}, {ip: "192.0.2.2"}, {ip: "192.0.2.2"}, {ip: "192.0.2.3"}}
	var entered []*newcomer
	for _, v := range visitors {
		entered = append(entered, l.enter(v))
	}
	read, err := io.Copy(io.Discard, entered[0])
	must.ErrorContains(t, err, "too long")
	must.Eq(t, maxHandshakeBytes, read)
	for i, wantClosed := range []bool{false, true, true, false, false} {
		must.Eq(t, wantClosed, visitors[i].closed)
		l.leave(entered[i])
	}
	must.Eq(t, 0, l.count)
	must.MapEmpty(t, l.waiting)
}

func TestARepeatIsNotSaidToHaveHadNoEffect(t *testing.T) {
	lost, refused := unreachable("s1", io.EOF), structs.ErrOverloaded.Withf("busy")
	must.ErrorIs(t, AfterDoubt(nil, refused), structs.ErrOverloaded)
	must.ErrorIs(t, AfterDoubt(Elsewhere(refused), refused), structs.ErrOverloaded)
	must.ErrorIs(t, AfterDoubt(lost, refused), structs.ErrUnavailable)
	must.False(t, errors.Is(AfterDoubt(lost, refused), structs.ErrOverloaded))
	must.NoError(t, AfterDoubt(lost, nil))
}
