package replica

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// This file is what operators may ask of the cluster's membership.

// Members returns the servers as this one knows them. Only the leader knows their health.
func (r *Replica) Members() structs.Membership {
	members, sightings := map[string]*structs.Member{}, r.directory.recent()
	sightings[r.id] = sighting{r.status(), time.Now()}
	for id, seen := range sightings {
		if seen.alive() && !seen.Leaving {
			members[id] = memberOf(seen, structs.MemberJoining)
		}
	}
	for _, s := range r.servers() {
		id := string(s.ID)
		seen, recently := sightings[id]
		if !recently {
			seen = r.directory.find(id)
		}
		m := memberOf(seen, structs.MemberFailed)
		if seen.alive() {
			m.Status = structs.MemberAlive
		}
		m.ID, m.Address, m.Voter, m.Leader = id, r.targetOf(s).address, s.Suffrage == raft.Voter, id == r.Leadership().ID
		members[id] = m
	}
	all := r.judgeHealth(members)
	for _, m := range members {
		all.Members = append(all.Members, *m)
	}
	slices.SortFunc(all.Members, func(a, b structs.Member) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return all
}

func memberOf(s sighting, state structs.MemberStatus) *structs.Member {
	return &structs.Member{ID: s.ID, Address: s.Address, Name: s.Name, Datacenter: s.Datacenter, Version: s.Version, Status: state}
}

func (r *Replica) judgeHealth(members map[string]*structs.Member) structs.Membership {
	state := r.autopilot.GetState()
	switch {
	case r.Leadership().ID != r.id:
		return structs.Membership{}
	case r.Lone(): // Autopilot may not have run.
		members[r.id].Healthy, members[r.id].StableSince = true, r.Leadership().Since
		return structs.Membership{Healthy: true}
	}
	for id, s := range state.Servers {
		if m := members[string(id)]; m != nil {
			m.Healthy, m.StableSince = s.Health.Healthy, s.Health.StableSince
			m.LastContact, m.LastTerm, m.LastIndex = s.Stats.LastContact, s.Stats.LastTerm, s.Stats.LastIndex
		}
	}
	return structs.Membership{Healthy: state.Healthy, FailureTolerance: state.FailureTolerance}
}

// Join introduces this server to others, and returns how many answered. It fails if none did.
func (r *Replica) Join(ctx context.Context, addresses []string) (int, error) {
	if r.config.Address == "" || len(addresses) == 0 {
		return 0, structs.ErrInvalid.Withf("to join, a server needs an RPC address of its own and that of another")
	}
	joined, failures := 0, error(nil)
	for _, address := range resolve(ctx, addresses) {
		if err := r.introduce(ctx, address); err != nil {
			failures = errors.Join(failures, err)
		} else {
			joined++
		}
	}
	if joined == 0 {
		return 0, structs.ErrConflict.Withf("no server was joined: %v", failures)
	}
	return joined, nil
}

// introduce has a connection of its own, as those to strangers do not outlast a round of contacts.
func (r *Replica) introduce(ctx context.Context, address string) error {
	conn := r.newConn(target{address: address})
	defer conn.Close()
	_, err := r.swapStatus(ctx, conn)
	return err
}

// find takes a server's ID, address or name.
func (r *Replica) find(text string) (raft.Server, error) {
	found := slices.DeleteFunc(slices.Clone(r.servers()), func(s raft.Server) bool {
		name := r.directory.find(string(s.ID)).Name
		if string(s.ID) == r.id {
			name = r.config.Name
		}
		return text == "" || !slices.Contains([]string{string(s.ID), r.targetOf(s).address, name, name + "." + r.config.Region}, text)
	})
	switch len(found) {
	case 0:
		return raft.Server{}, structs.ErrNotFound.Withf("no server has the ID, address or name %.80q", text)
	case 1:
		return found[0], nil
	}
	return raft.Server{}, structs.ErrConflict.Withf("%d servers are named %.80q; give an ID", len(found), text)
}

// Remove takes a server that has failed, or is leaving, out of the cluster.
func (o *Office) Remove(ctx context.Context, server string) error {
	r := o.replica
	s, err := r.find(server)
	if err != nil {
		return err
	}
	answers := r.contactAll(ctx, slices.Collect(maps.Keys(r.targets(ctx)))).answers
	answers[r.id] = r.status()
	if theirs, answered := answers[string(s.ID)]; answered && !theirs.Leaving {
		return structs.ErrConflict.Withf("server %q is running, and would join again; stop it first, or have it leave", theirs.Name)
	}
	voters, answering := 0, 0
	for _, other := range r.servers() {
		if other.ID != s.ID && other.Suffrage == raft.Voter {
			voters++
			if _, answered := answers[string(other.ID)]; answered {
				answering++
			}
		}
	}
	if answering <= voters/2 {
		return structs.ErrConflict.Withf("the cluster would lose its quorum: %d of the %d other voters answer", answering, voters)
	}
	defer r.listAddresses()
	defer r.directory.forget(string(s.ID))
	return o.refusal(r.autopilot.RemoveServer(s.ID))
}

// Transfer hands the leadership to a server, and returns nil if that is this one. After a
// handover it returns errNotLeading, so that the caller repeats the request on the new
// leader, which confirms that it is the chosen one.
func (o *Office) Transfer(server string) error {
	r := o.replica
	switch s, err := r.find(server); {
	case err != nil || string(s.ID) == r.id:
		return err
	case s.Suffrage != raft.Voter:
		return structs.ErrConflict.Withf("server %.80q has no vote yet, so it cannot lead", server)
	default:
		_, err := await(r, func() raft.Future { return r.raft.LeadershipTransferToServer(s.ID, s.Address) })
		return cmp.Or(o.refusal(err), errNotLeading)
	}
}

func (o *Office) refusal(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(o.explain(err), ErrDeposed):
		return errNotLeading
	}
	return structs.ErrConflict.Withf("raft refuses: %v", err)
}

// BeginLeaving keeps leaders from adding the server again, once it has been removed.
func (r *Replica) BeginLeaving() (undo func()) {
	r.leaving.Store(true)
	return func() { r.leaving.Store(false) }
}

// StepDown hands over the leadership, if this server has it and another can take it.
func (r *Replica) StepDown() {
	if l := r.Leadership(); l.ID == r.id && !r.Lone() && r.raft.LeadershipTransfer().Error() == nil {
		backoff.Sleep(l.Context, r.config.ElectionTimeout)
	}
}
