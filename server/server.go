// Package server is drover's embeddable server. It keeps the cluster's state
// in raft, schedules jobs, watches nodes, and optionally serves RPC.
//
// It reads no environment and has no global state, so a process may run
// several. Package client offers its requests and queries over the network.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/internal/keyring"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Config describes a server. The zero value is one that keeps its state in
// memory, listens on nothing and logs nothing.
type Config struct {
	// DataDir is where the state is kept. A write is acknowledged only once it
	// is fsynced there. Empty means memory, for tests and trials. The
	// keys to the variables are in its keyring.json, and nowhere else.
	DataDir string
	// RPCAddr is the TCP address to serve RPC on, such as "127.0.0.1:4647".
	// Whoever can reach it can run jobs.
	RPCAddr string
	// Region is the cluster's name in job files. The default is "global".
	Region string
	// Logger receives the server's log.
	Logger hclog.Logger

	// MinHeartbeatTTL is the least time within which a node is told to send its
	// next heartbeat. The default is 10 seconds.
	MinHeartbeatTTL time.Duration
	// HeartbeatGrace is how late one may be before the node is down. The default is 10 seconds.
	HeartbeatGrace time.Duration
	// MaxHeartbeatsPerSecond lengthens the TTL in a large cluster. The default is 1,000.
	MaxHeartbeatsPerSecond float64

	// JobVersions is how many versions of each job are kept. The default is 6.
	JobVersions int
	// GC says how long what has ended is kept.
	GC structs.GCConfig
	// SchedulerConfig, if given, is applied to a cluster in which none has been set.
	SchedulerConfig *structs.SchedulerConfig

	// SnapshotBytes is how much log is written between snapshots, which bounds
	// the time that a restart takes. The default is about the size of the state,
	// and at least 64 MiB.
	SnapshotBytes int
}

func (c Config) validate() error {
	if c.MinHeartbeatTTL < 0 || c.HeartbeatGrace < 0 || c.MaxHeartbeatsPerSecond < 0 || c.JobVersions < 0 || c.SnapshotBytes < 0 {
		return structs.ErrInvalid.Withf("a server's heartbeat, version and snapshot settings must not be negative")
	}
	if min(c.GC.JobAge, c.GC.EvalAge, c.GC.DeploymentAge, c.GC.NodeAge, c.GC.Interval) < 0 {
		return structs.ErrInvalid.Withf("a server's garbage collection settings must not be negative")
	}
	return nil
}

// Server is a running server. Its methods are safe for concurrent use.
//
// A write returns once it is durable and visible to readers. If its context
// ends first, or it fails with [structs.ErrUnavailable], it may yet take effect.
type Server struct {
	config   Config
	store    *state.Store
	log      *raftLog
	keys     *keyring.Ring
	listener net.Listener
	links    linkTable
	term     atomic.Pointer[term] // nil unless this server leads

	closing context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	close   func() error
}

// New starts a server, and returns once it has read its data and can take writes.
func New(config Config) (*Server, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	config.Region = cmp.Or(config.Region, "global")
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	s := &Server{config: config, store: state.NewStore()}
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
	if s.log, err = openRaftLog(s.config, s.store); err != nil {
		return err
	}
	if s.keys, err = openKeyring(s.config.DataDir); err != nil {
		return err
	}
	first, err := s.takeOffice()
	if err != nil {
		return err
	}
	if err := s.checkKeys(); err != nil { // Jobs that need no variable are no reason to stay down.
		s.config.Logger.Error("some variables cannot be read", "cause", err)
	}
	s.running.Go(func() { s.lead(first) })
	s.running.Go(func() { s.log.snapshotAsItGrows(s.closing) })
	if config := s.config.SchedulerConfig; config != nil && s.store.Current().SchedulerConfig().ModifyIndex == 0 {
		if _, err := s.SetSchedulerConfig(s.closing, *config, nil); err != nil {
			return err
		}
	}
	if s.listener != nil {
		s.running.Go(func() { s.rpcServer().Serve(s.closing, s.listener) })
	}
	return nil
}

// Close stops the server. What it acknowledged is safe whether or not it is called.
func (s *Server) Close() error { return s.close() }

func (s *Server) shutDown() error {
	s.stop()
	if s.listener != nil {
		_ = s.listener.Close() // Serve may have closed it already.
	}
	s.running.Wait()
	if s.log == nil {
		return nil
	}
	return s.log.close()
}

// RPCAddr returns the address that RPC is served on, or "" if it is not.
func (s *Server) RPCAddr() string {
	if s.listener == nil {
		return ""
	}
	return s.listener.Addr().String()
}

// ID returns the server's identity in raft, which its data folder fixes.
func (s *Server) ID() string { return s.log.id }

// Region returns the cluster's name.
func (s *Server) Region() string { return s.config.Region }

// Leads reports whether the server can take writes.
func (s *Server) Leads() bool { return s.term.Load() != nil }
