package replica

import (
	"cmp"
	"context"
	"time"

	"github.com/hashicorp/raft"
	autopilot "github.com/hashicorp/raft-autopilot"

	"github.com/drover-sched/drover/internal/backoff"
)

// governGap is how often the leader looks for servers to add, promote or remove.
const governGap = 500 * time.Millisecond

func (r *Replica) newAutopilot() *autopilot.Autopilot {
	return autopilot.New(r.raft, pilot{r}, autopilot.WithLogger(leaderLogger{r.logger, r}),
		autopilot.WithUpdateInterval(2*governGap), autopilot.WithReconcileInterval(governGap))
}

// govern looks after the cluster's membership, for as long as this server leads.
func (r *Replica) govern(ctx context.Context) {
	r.governing.Lock()
	defer r.governing.Unlock()
	r.autopilot.Start(ctx)
	defer func() { <-r.autopilot.Stop() }()
	troubles := troubleLog{logger: r.logger}
	for ok := true; ok; ok = backoff.Sleep(ctx, governGap) {
		failures := map[string]error{}
		candidates := r.directory.recent()
		candidates[r.id] = sighting{r.status(), time.Now()}
		for _, s := range candidates {
			if err := r.enlist(ctx, s); err != nil && ctx.Err() == nil {
				failures[s.Address] = err
			}
		}
		troubles.update(failures)
	}
}

// enlist adds a server to raft's configuration, without a vote, or corrects its address there.
func (r *Replica) enlist(ctx context.Context, s sighting) (err error) {
	if listed, _ := r.server(s.ID); string(listed.Address) == s.Address || !s.alive() || s.Leaving {
		return nil
	}
	if s.ID != r.id {
		to := target{s.ID, s.Address}
		if s.status, err = r.swapStatus(ctx, r.connTo(to)); err != nil || s.Leaving { // It may have left since it was last heard.
			return err
		}
		if err := r.swapKeys(ctx, r.connTo(to)); err != nil {
			return err
		}
		r.logger.Info("adding a server", "name", s.Name, "address", s.Address, "id", s.ID)
	}
	defer r.listAddresses()
	return r.autopilot.AddServer(&autopilot.Server{ID: raft.ServerID(s.ID), Address: raft.ServerAddress(s.Address)})
}

// pilot is what autopilot needs to know of the cluster.
type pilot struct{ *Replica }

func (p pilot) AutopilotConfig() *autopilot.Config {
	c := p.config.Autopilot
	return &autopilot.Config{
		CleanupDeadServers:      !c.KeepDeadServers,
		MinQuorum:               uint(cmp.Or(c.MinQuorum, max(3, p.config.Expect))),
		LastContactThreshold:    cmp.Or(c.LastContactThreshold, 200*time.Millisecond),
		MaxTrailingLogs:         uint64(cmp.Or(c.MaxTrailingLogs, 250)),
		ServerStabilizationTime: cmp.Or(c.StabilizationTime, 10*time.Second),
	}
}

func (pilot) NotifyState(*autopilot.State) {}

// KnownServers gives each server the whole of DeadAfter from when this one began to lead.
func (p pilot) KnownServers() map[raft.ServerID]*autopilot.Server {
	deadAfter, known := cmp.Or(p.config.Autopilot.DeadAfter, time.Minute), map[raft.ServerID]*autopilot.Server{}
	for _, s := range p.servers() {
		seen, isSelf := p.directory.find(string(s.ID)), string(s.ID) == p.id
		server := &autopilot.Server{
			ID: s.ID, Address: s.Address, Name: seen.Name, IsLeader: isSelf, NodeType: autopilot.NodeVoter, NodeStatus: autopilot.NodeAlive,
		}
		if !isSelf && min(time.Since(seen.at), time.Since(p.Leadership().Since)) > deadAfter {
			server.NodeStatus = autopilot.NodeFailed
		}
		known[s.ID] = server
	}
	return known
}

// FetchServerStats has a server that does not answer out of contact, as autopilot would keep its last figures.
func (p pilot) FetchServerStats(ctx context.Context, servers map[raft.ServerID]*autopilot.Server) map[raft.ServerID]*autopilot.ServerStats {
	var others []target
	for id, s := range servers {
		if string(id) != p.id {
			others = append(others, p.targetOf(raft.Server{ID: id, Address: s.Address}))
		}
	}
	answers := p.contactAll(ctx, others).answers
	answers[p.id] = p.status()
	stats := map[raft.ServerID]*autopilot.ServerStats{}
	for id := range servers {
		answer, answered := answers[string(id)]
		if !answered {
			answer.Raft = p.directory.find(string(id)).Raft
			answer.Raft.LastContact = -1
		}
		stats[id] = &answer.Raft
	}
	return stats
}

func (p pilot) RemoveFailedServer(s *autopilot.Server) {
	p.logger.Warn("removing a dead server", "name", s.Name, "address", s.Address, "id", s.ID)
	_ = p.autopilot.RemoveServer(s.ID) // It logs a failure, and asks again.
}
