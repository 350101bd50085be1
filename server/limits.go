package server

import (
	"cmp"
	"errors"
	"time"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/overload"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// Limits bounds what callers can make a server hold. A zero field means its default.
//
// A request past a limit fails with [structs.ErrOverloaded], and has had no effect.
// Heartbeats, and what the servers say to each other, are not refused.
type Limits struct {
	// MaxWaitingWrites is how many writes may wait together for a leader, for their
	// turn or for the disk. Nodes' reports have as many again. The default is 8,192.
	MaxWaitingWrites int
	// MaxPendingEvals is how many evaluations may be waiting to be planned before
	// requests for more work are refused. The default is 100,000.
	MaxPendingEvals int

	// MaxConns is the most RPC connections. The default is 65,536, or three
	// quarters of the process's limit on open files if that is less.
	MaxConns int
	// MaxConnsPerClient is the most from one IP address; negative means any number.
	// The default is 1,024, and any number over loopback.
	MaxConnsPerClient int
	// MaxHandshakes is how many connections may have yet to say who they are. The default is 4,096.
	MaxHandshakes int
	// HandshakeTimeout is how long they have for it. The default is 10 seconds.
	HandshakeTimeout time.Duration
	// MaxCalls is the most RPC calls open at once, blocking queries included. The default is 262,144.
	MaxCalls int
	// MaxCallsPerConn is the most on one connection. The default is 32,768.
	MaxCallsPerConn int
	// MaxRequestBytes is the size of the RPC requests that may be read or decided
	// at once. Nodes have as much again. The default is 128 MiB.
	MaxRequestBytes int
}

func (l Limits) validate() error {
	if l.HandshakeTimeout < 0 || min(l.MaxWaitingWrites, l.MaxPendingEvals, l.MaxConns, l.MaxHandshakes, l.MaxCalls, l.MaxCallsPerConn, l.MaxRequestBytes) < 0 {
		return structs.ErrInvalid.Withf("a server's limits must not be negative, but for MaxConnsPerClient")
	}
	return nil
}

func (l Limits) forRPC() rpc.Limits {
	return rpc.Limits{
		MaxConns: l.MaxConns, MaxConnsPerClient: l.MaxConnsPerClient, MaxHandshakes: l.MaxHandshakes, HandshakeTimeout: l.HandshakeTimeout,
		MaxCalls: l.MaxCalls, MaxCallsPerConn: l.MaxCallsPerConn, MaxRequestBytes: l.MaxRequestBytes,
	}
}

// admission holds the budgets that enforce the [Limits] on writes. It outlasts terms.
type admission struct {
	refusals        overload.Refusals
	users, nodes    *overload.Budget // of writes that wait
	tooLate         overload.Limit
	maxPendingEvals int
	pendingEvals    overload.Limit
}

func newAdmission(l Limits) *admission {
	r := overload.NewRefusals()
	writes, tooMany := cmp.Or(l.MaxWaitingWrites, 8192), r.Limit("max_waiting_writes", "too many writes are waiting")
	return &admission{
		refusals: r, users: overload.NewBudget(writes, tooMany), nodes: overload.NewBudget(writes, tooMany),
		tooLate:         r.Limit("write_wait", "writes come faster than it can commit them"),
		maxPendingEvals: cmp.Or(l.MaxPendingEvals, 100_000),
		pendingEvals:    r.Limit("max_pending_evals", "too many evaluations are waiting to be planned"),
	}
}

// admit makes a write, if one more may wait.
func admit[T any](s *Server, waiting *overload.Budget, write func() (T, error)) (answer T, err error) {
	if !waiting.Take(1) {
		return answer, waiting.Refuse()
	}
	defer waiting.Give(1)
	if answer, err = write(); errors.Is(err, errTooLate) {
		err = s.admission.tooLate.Refuse()
	}
	return answer, err
}

// ifKeepingUp guards a decision that gives the scheduler more work. Those that take
// work away, or let the scheduler go on, must pass however far behind it is.
func ifKeepingUp(s *Server, decide decision[structs.Receipt]) decision[structs.Receipt] {
	return func(e *engine.Engine) (structs.Receipt, error) {
		if a := s.admission; e.Evaluations().Ready >= a.maxPendingEvals {
			return structs.Receipt{}, a.pendingEvals.Refuse()
		}
		return decide(e)
	}
}
