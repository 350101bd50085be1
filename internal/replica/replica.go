package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	autopilot "github.com/hashicorp/raft-autopilot"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/keyring"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// DefaultElectionTimeout is what an ElectionTimeout of 0 means.
const DefaultElectionTimeout = 400 * time.Millisecond

// Config describes a replica. Package server documents the fields that it has too.
type Config struct {
	DataDir                           string
	Address                           string // where peers reach it; empty means that it can have none
	Name, Region, Datacenter, Version string
	Logger                            hclog.Logger

	Expect    int
	Join      []string
	JoinToken string
	TLS       *mtls.Identity
	// DemandProof refuses all peers unless TLS or JoinToken tells them from strangers.
	DemandProof bool

	ElectionTimeout time.Duration
	Autopilot       structs.AutopilotConfig
	SnapshotBytes   int
}

// Replica keeps a store level with the cluster's log.
//
//  1. A server belongs to one cluster for good. Its ID and the cluster's are on disk
//     before it takes part in raft, and it takes no message meant for others.
//  2. Of the servers that start together exactly one founds the cluster: see foundIfChosen.
//  3. Only an [Office] commits, and only while the term of raft in which it began lasts.
//
// Its methods are safe for concurrent use.
type Replica struct {
	config    Config
	id        string
	logger    hclog.Logger
	store     *state.Store
	storage   *storage
	fsm       *partsFSM
	streams   *streams
	raft      *raft.Raft
	started   chan struct{} // raft is set
	questions questions
	autopilot *autopilot.Autopilot
	governing sync.Mutex // is held while that runs

	pledging sync.Mutex // is held to change cluster, and to note a server while that is empty
	cluster  atomic.Pointer[string]
	leaving  atomic.Bool

	directory  directory
	conns      peerConns
	leadership atomic.Pointer[Leadership]
	addresses  atomic.Pointer[[]string]
	sharedKeys atomic.Pointer[string] // the digest of those that a quorum is known to have

	unsaved atomic.Int64 // bytes of log since the last snapshot
	grown   chan struct{}

	restoring sync.Mutex // is held while there is a [Spool]

	open    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Open starts a replica. One that is to be alone founds its cluster at once.
func Open(config Config, store *state.Store) (*Replica, error) {
	config.ElectionTimeout = cmp.Or(config.ElectionTimeout, DefaultElectionTimeout)
	r := &Replica{config: config, logger: config.Logger.Named("cluster"), store: store, started: make(chan struct{}), grown: make(chan struct{}, 1)}
	var err error
	r.fsm = &partsFSM{BatchingFSM: store.FSM(), applied: r.noteGrowth}
	if r.storage, err = openStorage(config.DataDir, r.fsm, raftLogger(config.Logger)); err != nil {
		return nil, err
	}
	r.id = r.storage.self.ServerID
	r.cluster.Store(&r.storage.self.ClusterID)
	r.open, r.stop = context.WithCancel(context.Background())
	if err := r.start(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Replica) start() error {
	if r.storage.self.Recovering {
		return fmt.Errorf("the recovery of %s was interrupted; run `drover operator raft recover` on it again", r.config.DataDir)
	}
	if onDisk, ok := r.storage.snapshots.(*diskSnapshots); ok {
		onDisk.unreadable = r.replaceSnapshot
	}
	if err := r.startRaft(); err != nil {
		return fmt.Errorf("cannot start raft: %w", err)
	}
	r.autopilot = r.newAutopilot()
	r.watchLeadership()
	if err := r.foundIfAlone(); err != nil {
		return err
	}
	r.running.Go(r.snapshotAsItGrows)
	if r.config.Address != "" {
		r.running.Go(r.keepInTouch)
	}
	return r.setTimeouts()
}

func (r *Replica) startRaft() (err error) {
	defer func() { // Raft panics at an entry that it cannot read.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its log or its latest snapshot is damaged or missing: %v", cause)
		}
	}()
	config := raft.DefaultConfig()
	config.LocalID, config.Logger = raft.ServerID(r.id), raftLogger(r.config.Logger)
	timeout := r.config.ElectionTimeout
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = timeout+1, timeout+1, timeout // See setTimeouts.
	// A follower's read waits for as much as twice this, to hear that the last write has committed.
	config.CommitTimeout = 10 * time.Millisecond
	config.SnapshotThreshold = math.MaxUint64 // Entries vary too much in size to go by their count.
	config.TrailingLogs = 64
	config.ShutdownOnRemove = false
	config.NoSnapshotRestoreOnStart = true // The storage has done it.

	transport, s := r.newTransport(), r.storage
	s.closers = append(s.closers, transport.Close)
	if r.raft, err = raft.NewRaft(config, r.fsm, s.log, s.stable, s.snapshots, quarantine{transport}); err != nil {
		return err
	}
	close(r.started)
	s.closers = append(s.closers, func() error { return r.raft.Shutdown().Error() })
	return nil
}

// setTimeouts spares a lone server the wait for a leader that there cannot be: raft
// stands for election at once when its timeout is shortened.
func (r *Replica) setTimeouts() error {
	if !r.Lone() {
		return nil
	}
	config := r.raft.ReloadableConfig()
	config.HeartbeatTimeout = r.config.ElectionTimeout
	return r.raft.ReloadConfig(config)
}

// Close stops the replica. It does not leave the cluster.
func (r *Replica) Close() error {
	r.stop()
	r.questions.settle(2 * r.config.ElectionTimeout) // by when a leader with no quorum has stepped down
	r.conns.close()
	err := r.storage.closers.close()
	r.running.Wait()
	return err
}

// ID returns the server's identity, which its data folder fixes.
func (r *Replica) ID() string { return r.id }

// Keys returns the keys to the cluster's variables.
func (r *Replica) Keys() *keyring.Ring { return r.storage.keys }

// servers returns raft's latest configuration.
func (r *Replica) servers() []raft.Server { return r.raft.GetConfiguration().Configuration().Servers }

// server reports whether a server is in that configuration.
func (r *Replica) server(id string) (raft.Server, bool) {
	servers := r.servers()
	if i := slices.IndexFunc(servers, func(s raft.Server) bool { return string(s.ID) == id }); i >= 0 {
		return servers[i], true
	}
	return raft.Server{}, false
}

// Lone reports whether the server is the whole cluster, so that its state is the latest.
func (r *Replica) Lone() bool {
	servers := r.servers()
	return len(servers) == 1 && string(servers[0].ID) == r.id
}

// ownAddress stands the ID in for the address of a server that listens on nothing.
func (r *Replica) ownAddress() string { return cmp.Or(r.config.Address, r.id) }

// Stats is how far raft has come on one server. Its indexes are raft's own.
type Stats struct {
	Term, LastIndex, CommitIndex, AppliedIndex uint64
	Servers                                    int
}

// Stats does not wait for raft, so it answers while a disk hangs.
func (r *Replica) Stats() Stats {
	return Stats{
		Term: r.raft.CurrentTerm(), LastIndex: r.raft.LastIndex(), CommitIndex: r.raft.CommitIndex(), AppliedIndex: r.raft.AppliedIndex(),
		Servers: len(r.servers()),
	}
}
