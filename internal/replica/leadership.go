package replica

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/raft"

	"github.com/drover-sched/drover/internal/rpc"
)

// Leadership is who leads, as far as one server knows, for as long as that holds.
type Leadership struct {
	Context context.Context // ends when it no longer does
	ID      string          // empty if there is no leader
	Since   time.Time

	configuredAddress string
	term              uint64 // of raft; 0 if there is no leader
	end               context.CancelFunc
}

// Leadership returns the latest.
func (r *Replica) Leadership() *Leadership { return r.leadership.Load() }

// AddressOf returns the leader's, or "" if there is none.
func (r *Replica) AddressOf(l *Leadership) string { return r.addressOf(l.ID, l.configuredAddress) }

// ConnTo returns the connection to a leader that is another server.
func (r *Replica) ConnTo(l *Leadership) *rpc.Conn { return r.connTo(target{l.ID, r.AddressOf(l)}) }

// OutOfReachSince returns since when this server has been unable to connect to a
// leader, or the zero time. It may still hear from it, as behind a one-way firewall.
func (r *Replica) OutOfReachSince(l *Leadership) time.Time {
	since := r.ConnTo(l).FailingSince()
	if !since.IsZero() && since.Before(l.Since) {
		return l.Since
	}
	return since
}

// LastContact returns how long ago a follower last heard from a leader. It is 0 for the leader.
func (r *Replica) LastContact() time.Duration {
	if heard := r.raft.LastContact(); r.Leadership().ID != r.id && !heard.IsZero() {
		return time.Since(heard)
	}
	return 0
}

func (r *Replica) leadsIn(term uint64) bool {
	return r.raft.State() == raft.Leader && r.raft.CurrentTerm() == term
}

func (r *Replica) watchLeadership() {
	changed := make(chan raft.Observation, 1) // One that is dropped is covered by the one that waits.
	r.raft.RegisterObserver(raft.NewObserver(changed, false, func(o *raft.Observation) bool {
		switch o.Data.(type) {
		case raft.LeaderObservation, raft.RaftState:
			return true
		}
		return false
	}))
	r.updateLeadership()
	r.running.Go(func() {
		for {
			select {
			case <-changed:
				r.updateLeadership()
			case <-r.open.Done():
				return
			}
		}
	})
}

func (r *Replica) updateLeadership() {
	address, id := r.raft.LeaderWithID()
	// The last heartbeat of a leader that hands over can name it to its successor, and raft keeps
	// that name for as long as the election lasts. With no quorum left, that is for ever.
	if r.raft.State() == raft.Candidate {
		address, id = "", ""
	}
	next, last := &Leadership{ID: string(id), configuredAddress: string(address), Since: time.Now()}, r.Leadership()
	if id != "" {
		next.term = r.raft.CurrentTerm()
	}
	if last != nil && last.ID == next.ID && last.term == next.term {
		return
	}
	r.listAddresses()
	next.Context, next.end = context.WithCancel(r.open)
	if r.leadership.Store(next); last != nil {
		last.end()
		r.logLeadership(next)
	}
	if next.ID == r.id && r.config.Address != "" {
		r.running.Go(func() { r.govern(next.Context) })
	}
}

func (r *Replica) logLeadership(l *Leadership) {
	switch {
	case r.Lone():
	case l.ID == "":
		r.logger.Warn("the cluster has no leader, as far as this server can tell")
	case l.ID == r.id:
		r.logger.Info("this server leads", "term", l.term)
	default:
		r.logger.Info("following a leader", "name", r.directory.find(l.ID).Name, "address", r.AddressOf(l), "term", l.term)
	}
}

// WhyLeaderless says in a sentence what the server is waiting for.
func (r *Replica) WhyLeaderless() string {
	servers, voters, answering := r.servers(), 0, 0
	for _, s := range servers {
		if s.Suffrage == raft.Voter {
			if voters++; string(s.ID) == r.id || r.directory.find(string(s.ID)).alive() {
				answering++
			}
		}
	}
	switch found := len(r.circle()); {
	case len(servers) == 0 && found < r.config.Expect:
		return fmt.Sprintf("it has found %d of the %d servers that it expects", found, r.config.Expect)
	case len(servers) == 0:
		return "it has yet to join a cluster"
	case answering <= voters/2:
		return fmt.Sprintf("it reaches %d of the %d servers, itself included, and needs %d", answering, voters, voters/2+1)
	}
	return "an election is under way"
}
