package replica

import (
	"cmp"
	"io"
	"time"

	"github.com/hashicorp/raft"
)

// Fault returns why the server cannot add to the log, or nil. It names the file. Unlike
// [Replica.Err] it may pass, as when a full disk is given room.
func (r *Replica) Fault() error {
	if disk := r.storage.disk; disk != nil && r.Err() == nil {
		if last := disk.failure.Load(); last != nil {
			return last.cause
		}
	}
	return r.Err()
}

// standAside is how long a server whose disk has refused a write leaves elections to the others.
const standAside = 2 * time.Second

// unfitToLead returns why the server should not stand for election, or nil.
func (r *Replica) unfitToLead() error {
	disk := r.storage.disk
	if disk == nil || r.Err() != nil {
		return r.Err()
	}
	if last := disk.failure.Load(); last != nil && time.Since(last.at) < standAside {
		return last.cause
	}
	return disk.write(func() error { return nil })
}

// quarantine keeps a server that has stopped following the log from sending any of
// it, and one with a bad disk from asking for votes. So a leader loses its lease and
// is not elected again. It still hears who leads, and can pass writes on.
type quarantine struct{ transport }

func (q quarantine) AppendEntries(id raft.ServerID, to raft.ServerAddress, request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse) error {
	if err := q.replica.Err(); err != nil {
		return err
	}
	return q.transport.AppendEntries(id, to, request, reply)
}

func (q quarantine) InstallSnapshot(
	id raft.ServerID, to raft.ServerAddress, request *raft.InstallSnapshotRequest, reply *raft.InstallSnapshotResponse, data io.Reader,
) error {
	if err := q.replica.Err(); err != nil {
		return err
	}
	return q.transport.InstallSnapshot(id, to, request, reply, data)
}

func (q quarantine) RequestVote(id raft.ServerID, to raft.ServerAddress, request *raft.RequestVoteRequest, reply *raft.RequestVoteResponse) error {
	if err := q.replica.unfitToLead(); err != nil {
		return err
	}
	return q.transport.RequestVote(id, to, request, reply)
}

func (q quarantine) RequestPreVote(id raft.ServerID, to raft.ServerAddress, request *raft.RequestPreVoteRequest, reply *raft.RequestPreVoteResponse) error {
	if err := q.replica.unfitToLead(); err != nil {
		return err
	}
	return q.transport.RequestPreVote(id, to, request, reply)
}

// Err returns why the replica has stopped following the log, or nil. That lasts until it is opened again.
func (r *Replica) Err() error {
	var damage error
	if r.storage.disk != nil {
		damage = r.storage.disk.err()
	}
	return cmp.Or(damage, r.fsm.err(), r.store.Err())
}
