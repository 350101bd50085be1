package replica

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
