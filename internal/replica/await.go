package replica

import "github.com/hashicorp/raft"

// await is the future's Error, but gives up once the replica closes. As it shuts down,
// raft never answers for an entry that has committed and is yet to be applied.
func (r *Replica) await(future raft.Future) error {
	answered := make(chan error, 1)
	go func() { answered <- future.Error() }()
	select {
	case err := <-answered:
		return err
	case <-r.open.Done():
		return raft.ErrRaftShutdown
	}
}
