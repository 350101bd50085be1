package rpc

import "github.com/drover-sched/drover/structs"

// None is the request or the reply of a method that has none.
type None = struct{}

// The methods on the cluster's servers. Package server documents each under the same name.
const (
	Members            Method[structs.ReadOptions, structs.Membership] = "Server.Members"
	Join               Method[[]string, int]                           = "Server.Join"
	RemoveServer       Method[string, None]                            = "Server.Remove"
	TransferLeadership Method[string, None]                            = "Server.TransferLeadership"
)

// PeerPrefix begins the methods that only a peer may call.
const PeerPrefix = "Peer."

// The methods between servers, but for those of package replica.
const (
	// ReadIndex asks the leader for an index at which the state holds every write so far.
	ReadIndex Method[None, uint64] = PeerPrefix + "ReadIndex"
	// HasNode asks whether a node is attached to the server, and DialOwnNode reaches one that is.
	HasNode     Method[string, bool]     = PeerPrefix + "HasNode"
	DialOwnNode Tunnel[structs.NodeCall] = PeerPrefix + "DialNode"
)
