package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/keyring"
	"github.com/drover-sched/drover/internal/metrics"
	"github.com/drover-sched/drover/internal/replica"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
)

// Server is a running server. Its methods are safe for concurrent use, and callers in
// its own process need no ACL token. It keeps these promises:
//
//  1. Only the leader decides a write, against every write that it has accepted before.
//  2. No answer, not even a refusal, rests on a write that is not yet durable on a majority.
//  3. A write that the server repeats across a change of leader is applied at most once.
//  4. A query that is not stale shows each write that any server had acknowledged or shown
//     when the query began.
//  5. A returned record never changes. It is shared with the store, so do not change it either.
type Server struct {
	config   Config
	store    *state.Store
	replica  *replica.Replica
	keys     *keyring.Ring
	gate     *gate.Gate // nil unless access control is on
	listener net.Listener
	rpc      *rpc.Server // nil without a listener
	links    linkTable
	term     atomic.Pointer[term] // nil unless this server leads

	slots        rpc.Slots               // IDs for the writes that this server may repeat
	readIndexes  *replica.Rounds[uint64] // concurrent queries share one question to the leader
	caughtUpOnce atomic.Bool

	admission     *admission
	leaderChanges prometheus.Counter

	closing context.Context // ends when Close is called
	stop    context.CancelFunc
	running sync.WaitGroup
	close   func() error
}

// New starts a server. One that is the whole cluster has read its data and can take
// writes on return. Any other then looks for its peers: see [Server.AwaitLeader].
func New(config Config) (*Server, error) {
	config.setDefaults()
	if err := config.validate(); err != nil {
		return nil, err
	}
	s := &Server{config: config, store: state.NewStore(), admission: newAdmission(config.Limits)}
	s.leaderChanges = metrics.NewCounter("raft_leader_changes_total", "Leaders that this server has known.")
	if config.ACL.Enabled {
		s.gate = gate.New(s)
	}
	s.readIndexes = replica.NewRounds(s.askReadIndex)
	s.closing, s.stop = context.WithCancel(context.Background())
	s.close = sync.OnceValue(s.shutDown)
	if err := s.start(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) start() (err error) {
	if s.config.RPCAddr != "" {
		if s.listener, err = net.Listen("tcp", s.config.RPCAddr); err != nil {
			return fmt.Errorf("cannot serve RPC: %w", err)
		}
	}
	if s.replica, err = replica.Open(s.config.forReplica(s.RPCAddr()), s.store); err != nil {
		return err
	}
	s.keys = s.replica.Keys()
	var first *term
	if s.replica.Lone() {
		if first, err = s.takeOffice(); err != nil {
			return err
		}
	}
	s.running.Go(func() { s.lead(first) })
	s.running.Go(s.countLeaders)
	s.running.Go(s.catchUpOnce)
	if s.listener != nil {
		s.rpc = s.rpcServer()
		s.running.Go(func() { s.rpc.Serve(s.closing, s.listener) })
	}
	if first == nil {
		return nil
	}
	return first.awaitCommit(s.closing, first.opening)
}

// Close stops the server, after handing over the leadership if it has it. It stays
// a member of its cluster: see [Server.Leave]. What it acknowledged is safe whether
// or not Close is called.
func (s *Server) Close() error { return s.close() }

func (s *Server) shutDown() (err error) {
	if s.replica != nil {
		s.replica.StepDown()
	}
	s.stop()
	if s.listener != nil {
		_ = s.listener.Close() // Serve may have closed it already.
	}
	if s.replica != nil {
		err = s.replica.Close()
	}
	s.running.Wait()
	return err
}

// RPCAddr returns the address that RPC is served on, or "" if it is not.
func (s *Server) RPCAddr() string {
	if s.listener == nil {
		return ""
	}
	return s.listener.Addr().String()
}

// ID returns the server's identity in raft, which its data folder fixes.
func (s *Server) ID() string { return s.replica.ID() }

// Region returns the cluster's name.
func (s *Server) Region() string { return s.config.Region }

// Leads reports whether this server is the leader, and is taking writes.
func (s *Server) Leads() bool { return s.term.Load() != nil }
