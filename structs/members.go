package structs

import "time"

// Membership is a cluster's servers.
type Membership struct {
	Members []Member // in order of name
	// Healthy and FailureTolerance are the leader's judgement, as is each member's
	// health. Another server leaves them zero.
	Healthy          bool
	FailureTolerance int // how many more voters may fail
}

// Member is one server of a cluster.
type Member struct {
	ID         string       // in raft's configuration
	Address    string       // of its RPC
	Name       string       // empty, as are the next two, until it has been heard from
	Datacenter string       // from its configuration
	Version    string       // of drover
	Status     MemberStatus // whether it answers

	Leader bool // it leads the cluster
	Voter  bool // a new member votes once it has caught up and stayed healthy

	Healthy     bool          // see [AutopilotConfig]
	StableSince time.Time     // when Healthy last changed
	LastContact time.Duration // since it heard from the leader
	LastTerm    uint64        // of its raft log
	LastIndex   uint64        // likewise
}

// MemberStatus says whether a server answers.
type MemberStatus string

// The statuses of a server.
const (
	MemberAlive   MemberStatus = "alive"   // it answers
	MemberFailed  MemberStatus = "failed"  // it does not
	MemberJoining MemberStatus = "joining" // it answers, and is not yet in raft's configuration
)

// AutopilotConfig says how the leader looks after the cluster's servers. A zero field means its default.
type AutopilotConfig struct {
	// KeepDeadServers leaves it to operators to remove a server that has failed.
	KeepDeadServers bool
	// DeadAfter is how long a server may be silent before it is removed; 1 minute.
	DeadAfter time.Duration
	// MinQuorum is the size below which no dead server is removed; the number
	// of servers expected at the start, and at least 3.
	MinQuorum int
	// A healthy server has heard from the leader within LastContactThreshold, which is
	// 200 ms, and lacks at most MaxTrailingLogs of its entries, which is 250.
	LastContactThreshold time.Duration
	MaxTrailingLogs      int // see LastContactThreshold
	// StabilizationTime is how long a new server must be healthy before it votes; 10 seconds.
	StabilizationTime time.Duration
}
