package replica

import (
	"context"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	autopilot "github.com/hashicorp/raft-autopilot"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// Servers find and watch each other by swapping their statuses, each with every
// other. A cluster has too few for that to need gossip.

const (
	contactGap           = time.Second
	leaderlessContactGap = 200 * time.Millisecond
)

func (r *Replica) status() status {
	c, stats := r.config, r.raft.Stats()
	lastTerm, _ := strconv.ParseUint(stats["last_log_term"], 10, 64) // Raft gives it in no other form.
	s := status{
		ID: r.id, Address: c.Address, Name: c.Name, Region: c.Region, Datacenter: c.Datacenter, Version: c.Version,
		Cluster: r.clusterID(), Expect: c.Expect, Leaving: r.leaving.Load(), Keys: r.Keys().Digest(), Others: r.directory.addresses(),
		Raft: autopilot.ServerStats{LastTerm: lastTerm, LastIndex: r.raft.LastIndex()},
	}
	switch heard := r.raft.LastContact(); {
	case r.raft.State() == raft.Leader:
	case heard.IsZero():
		s.Raft.LastContact = -1 // never, to autopilot
	default:
		s.Raft.LastContact = time.Since(heard)
	}
	return s
}

func (r *Replica) answerStatus(_ context.Context, theirs status) (status, error) {
	if err := r.hear(theirs); err != nil {
		return status{}, err
	}
	return r.status(), nil
}

func (r *Replica) hear(theirs status) error {
	r.pledging.Lock()
	defer r.pledging.Unlock()
	switch err := r.checkCluster(theirs.Cluster); {
	case err != nil:
		return err
	case theirs.Region != r.config.Region:
		return structs.ErrConflict.Withf("one server is of region %.80q, and the other of %q", theirs.Region, r.config.Region)
	case theirs.ID == r.id && theirs.Address != r.config.Address:
		return structs.ErrConflict.Withf("the servers at %.80q and %s have copies of one data directory", theirs.Address, r.config.Address)
	case theirs.ID != r.id:
		r.directory.note(theirs)
	}
	return nil
}

func (r *Replica) swapStatus(ctx context.Context, with *rpc.Conn) (status, error) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	theirs, err := swapStatus.Call(ctx, with, r.status())
	if err == nil {
		err = r.hear(theirs)
	}
	return theirs, err
}

// round is the outcome of contacting several servers.
type round struct {
	answers  map[string]status // by ID
	failures map[string]error  // by address
}

func (r *Replica) contactAll(ctx context.Context, targets []target) round {
	result := round{map[string]status{}, map[string]error{}}
	var mu sync.Mutex
	var calls sync.WaitGroup
	for _, to := range targets {
		calls.Go(func() {
			theirs, err := r.swapStatus(ctx, r.connTo(to))
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				result.failures[to.address] = err
			} else if theirs.ID != r.id {
				result.answers[theirs.ID] = theirs
			}
		})
	}
	calls.Wait()
	return result
}

// targets returns every server that this one knows, or has been told of.
func (r *Replica) targets(ctx context.Context) map[target]bool {
	targets := map[target]bool{}
	for _, s := range r.servers() {
		targets[r.targetOf(s)] = true
	}
	for id, seen := range r.directory.recent() {
		targets[target{id, seen.Address}] = true
		for other, address := range seen.Others {
			if !r.directory.find(other).alive() {
				targets[target{other, address}] = true
			}
		}
	}
	maps.DeleteFunc(targets, func(to target, _ bool) bool { return to.id == r.id })
	if r.Leadership().ID == "" { // With a leader, new servers come to it.
		for _, address := range resolve(ctx, r.config.Join) {
			targets[target{address: address}] = true
		}
	}
	return targets
}

// resolve lets one name stand for several servers. It leaves one that it cannot look up for the dialler to explain.
func resolve(ctx context.Context, addresses []string) (resolved []string) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	for _, address := range addresses {
		host, port, _ := net.SplitHostPort(address)
		ips, _ := net.DefaultResolver.LookupHost(ctx, host)
		if len(ips) < 2 || host == "localhost" {
			ips = []string{host}
		}
		for _, ip := range ips {
			resolved = append(resolved, net.JoinHostPort(ip, port))
		}
	}
	return resolved
}

func (r *Replica) keepInTouch() {
	troubles := troubleLog{logger: r.logger}
	for r.open.Err() == nil {
		targets := r.targets(r.open)
		r.conns.keep(targets)
		outcome := r.contactAll(r.open, slices.Collect(maps.Keys(targets)))
		if r.open.Err() != nil {
			return
		}
		if err := r.foundIfChosen(outcome.answers); err != nil {
			outcome.failures[r.config.Address] = err
		}
		troubles.update(outcome.failures)
		r.levelKeys(outcome.answers)
		r.listAddresses()
		gap := contactGap
		if r.Leadership().ID == "" {
			gap = leaderlessContactGap
		}
		backoff.Sleep(r.Leadership().Context, gap)
	}
}

func (r *Replica) listAddresses() {
	var addresses []string
	for _, s := range r.servers() {
		addresses = append(addresses, r.targetOf(s).address)
	}
	if slices.Sort(addresses); len(addresses) < 2 {
		addresses = nil
	}
	r.addresses.Store(&addresses)
}

// Addresses lists the cluster's servers, unless there is only one.
func (r *Replica) Addresses() []string {
	if addresses := r.addresses.Load(); addresses != nil {
		return *addresses
	}
	return nil
}
