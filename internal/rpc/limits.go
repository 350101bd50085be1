package rpc

import (
	"cmp"
	"time"

	"github.com/drover-sched/drover/internal/overload"
)

// Limits bounds what callers can make a server hold. A zero field means its
// default. Package server documents them. None applies to a peer, once it is known for one.
type Limits struct {
	MaxConns, MaxConnsPerClient int
	MaxHandshakes               int
	HandshakeTimeout            time.Duration
	MaxCalls, MaxCallsPerConn   int
	MaxRequestBytes             int
}

// maxSurplusCalls is how many calls past a limit are looked at together on one
// connection, to answer the heartbeats among them and refuse the rest.
const maxSurplusCalls = 1024

// bounds holds the budgets that enforce a server's [Limits].
type bounds struct {
	refusals             overload.Refusals
	door                 *overload.Door
	lobby                *lobby
	calls                *overload.Budget
	maxCallsPerConn      int
	callsPerConn         overload.Limit
	userBytes, nodeBytes *overload.Budget
}

func newBounds(l Limits) *bounds {
	r, bytes := overload.NewRefusals(), cmp.Or(l.MaxRequestBytes, overload.DefaultRequestBytes)
	tooManyBytes := r.Limit("rpc_max_request_bytes", "it holds too many bytes of requests")
	return &bounds{
		refusals: r,
		door:     overload.NewDoor("rpc", l.MaxConns, l.MaxConnsPerClient, r),
		lobby: newLobby(cmp.Or(l.MaxHandshakes, 4096), cmp.Or(l.HandshakeTimeout, greetingTimeout),
			r.Limit("rpc_max_handshakes", "it has too many unfinished handshakes")),
		calls:           overload.NewBudget(cmp.Or(l.MaxCalls, 262_144), r.Limit("rpc_max_calls", "it has too many calls open")),
		maxCallsPerConn: cmp.Or(l.MaxCallsPerConn, 32_768),
		callsPerConn:    r.Limit("rpc_max_calls_per_conn", "this connection has too many calls open"),
		userBytes:       overload.NewBudget(bytes, tooManyBytes),
		nodeBytes:       overload.NewBudget(bytes, tooManyBytes),
	}
}

// bytesFor returns the budget that a request is charged to. Nodes have their
// own, which submissions cannot spend. What a peer forwards was charged there.
func (b *bounds) bytesFor(method string, from Caller) *overload.Budget {
	if from.Peer {
		return nil
	}
	switch method {
	case string(RegisterNode), string(Heartbeat), string(ReportAllocations), string(ReportVolume), string(Lookup):
		return b.nodeBytes
	}
	return b.userBytes
}

// allowance is what one connection may have open.
type allowance struct {
	exempt  bool
	past    *overload.Limit // if the connection itself is past one
	inAll   *overload.Budget
	own     *overload.Budget
	surplus chan struct{}
}

func (b *bounds) allow(from Caller, past *overload.Limit) *allowance {
	return &allowance{
		exempt: from.Peer, past: past, inAll: b.calls,
		own: overload.NewBudget(b.maxCallsPerConn, b.callsPerConn), surplus: make(chan struct{}, maxSurplusCalls),
	}
}

// begin counts a call, and returns the limit that it is past, if any. It waits
// only while many that are past one are being refused, which slows that caller alone.
func (a *allowance) begin() (past *overload.Limit) {
	switch {
	case a.exempt:
		return nil
	case a.past != nil:
		past = a.past
	case !a.own.Take(1):
		past = &a.own.Limit
	case !a.inAll.Take(1):
		a.own.Give(1)
		past = &a.inAll.Limit
	default:
		return nil
	}
	a.surplus <- struct{}{}
	return past
}

// end is given what begin returned.
func (a *allowance) end(past *overload.Limit) {
	switch {
	case a.exempt:
	case past != nil:
		<-a.surplus
	default:
		a.own.Give(1)
		a.inAll.Give(1)
	}
}
