package replica

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/raft"

	"github.com/drover-sched/drover/structs"
)

// This file is how a server comes to belong to a cluster.

// clusterID is empty until the server has founded or joined one.
func (r *Replica) clusterID() string { return *r.cluster.Load() }

func (r *Replica) checkCluster(theirs string) error {
	if ours := r.clusterID(); ours != "" && theirs != "" && ours != theirs {
		return structs.ErrConflict.Withf("the two servers belong to different clusters; to join one to the other, "+
			"start it on an empty data directory with retry_join (this one's is %s)", ours)
	}
	return nil
}

// pledge binds the server to a cluster for good. It fails if the server already belongs to another.
func (r *Replica) pledge(cluster string) error {
	r.pledging.Lock()
	defer r.pledging.Unlock()
	switch err := r.checkCluster(cluster); {
	case cluster == "":
		return structs.ErrInvalid.Withf("a server that belongs to no cluster has nothing to say to raft")
	case err != nil || r.clusterID() != "":
		return err
	}
	return r.belongTo(cluster)
}

// belongTo records the server's cluster on disk. The caller holds r.pledging.
func (r *Replica) belongTo(cluster string) error {
	self := r.storage.self
	self.ClusterID = cluster
	if err := self.save(r.config.DataDir); err != nil {
		return fmt.Errorf("cannot record the server's cluster: %w", err)
	}
	r.cluster.Store(&cluster)
	return nil
}

// foundIfAlone founds the cluster of a new server that is to be alone.
func (r *Replica) foundIfAlone() error {
	r.pledging.Lock()
	defer r.pledging.Unlock()
	isMember := len(r.servers()) > 0
	switch {
	case isMember && !r.Lone() && r.config.Address == "":
		return errors.New("the server's data is that of a cluster of several, so it needs an RPC address")
	case r.clusterID() != "":
		return nil
	case isMember: // It stopped halfway through founding.
		return r.belongTo(newID())
	case r.config.Expect <= 1 && len(r.config.Join) == 0:
		return r.foundWith(nil)
	}
	return nil
}

// foundIfChosen starts a cluster if it falls to this server, given what all the others have just said.
//
// It falls to the one with the lowest ID, once enough servers know of exactly each
// other and none has a cluster. A second founder would need one of these to have
// told it the same of a larger circle, in which case this one has since heard of it.
func (r *Replica) foundIfChosen(others map[string]status) error {
	r.pledging.Lock()
	defer r.pledging.Unlock()
	circle := r.circle()
	if r.clusterID() != "" || r.config.Expect == 0 || len(circle) < r.config.Expect || circle[0] != r.id {
		return nil
	}
	var founders []raft.Server
	for _, id := range circle[1:] {
		other, answered := others[id]
		if !answered || other.Cluster != "" || !slices.Equal(circle, other.circle()) {
			return nil
		}
		if other.Expect != 0 && other.Expect != r.config.Expect {
			return fmt.Errorf("server %q has a bootstrap_expect of %d, and this one of %d", other.Name, other.Expect, r.config.Expect)
		}
		founders = append(founders, raft.Server{ID: raft.ServerID(id), Address: raft.ServerAddress(other.Address)})
	}
	r.logger.Info("founding the cluster", "servers", len(circle))
	return r.foundWith(founders)
}

// foundWith bootstraps raft. r.pledging is held.
func (r *Replica) foundWith(others []raft.Server) error {
	servers := append(others, raft.Server{ID: raft.ServerID(r.id), Address: raft.ServerAddress(r.ownAddress())})
	if err := r.raft.BootstrapCluster(raft.Configuration{Servers: servers}).Error(); err != nil {
		return fmt.Errorf("cannot found the cluster: %w", err)
	}
	return r.belongTo(newID())
}

// circle lists, in order, the IDs of this server and those that it has lately heard from.
func (r *Replica) circle() []string {
	return status{ID: r.id, Others: r.directory.addresses()}.circle()
}

func (s status) circle() []string {
	ids := append(slices.Collect(maps.Keys(s.Others)), s.ID)
	slices.Sort(ids)
	return ids
}
