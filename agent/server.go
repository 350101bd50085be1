package agent

import (
	"context"
	"net"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Server is what a node needs of its cluster. An embedded *server.Server and an
// RPC *client.Client both implement it, and document each method in full. The
// agent calls it from many goroutines, and retries whatever fails.
//
// No method will be added to this interface. A call that a later release needs
// will come as a further interface, which the agent looks for with a type
// assertion and can do without; further arguments and results will come as fields
// of the structs. A wrapper that embeds a concrete server or client, rather than
// this interface, passes on such calls without being changed.
type Server interface {
	// RegisterNode creates the node or updates its description.
	RegisterNode(ctx context.Context, auth structs.NodeAuth, spec structs.NodeSpec) (structs.Receipt, error)
	// Heartbeat says that the node is alive, and returns how soon it must say so again.
	Heartbeat(ctx context.Context, auth structs.NodeAuth) (ttl time.Duration, err error)

	// AssignedAllocations returns all of the node's allocations, and the index to
	// wait on next. It may leave out of each allocation's job all groups but its own.
	AssignedAllocations(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) ([]*structs.Allocation, uint64, error)
	// ReportAllocations stores the state of some of them.
	ReportAllocations(ctx context.Context, auth structs.NodeAuth, reports []structs.AllocReport) (structs.Receipt, error)
	// AssignedVolumes returns the node's dynamic host volumes and their snapshots.
	AssignedVolumes(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) (structs.NodeVolumes, uint64, error)
	// ReportVolume stores the outcome of the node's work on one of them.
	ReportVolume(ctx context.Context, auth structs.NodeAuth, report structs.VolumeReport) (structs.Receipt, error)

	// Lookup reads the services or variables that a task's template asks for.
	Lookup(ctx context.Context, auth structs.NodeAuth, lookup structs.Lookup, wait structs.Wait) (structs.Found, uint64, error)
	// WorkloadToken returns the token by which a task identifies itself to the API.
	WorkloadToken(ctx context.Context, auth structs.NodeAuth, task structs.TaskRef) (string, error)

	// ServeNode passes serve each call that an operator makes to the node, such as
	// for logs. It returns when the connection fails or ctx ends.
	ServeNode(ctx context.Context, auth structs.NodeAuth, serve func(context.Context, structs.NodeCall, net.Conn)) error
	// ACLEnabled reports whether the servers have access control on.
	ACLEnabled(ctx context.Context) (bool, error)
	// JudgeAgentRequest returns nil if a request's token allows it; see [Agent.Admit].
	JudgeAgentRequest(ctx context.Context, auth structs.NodeAuth, request structs.AgentRequest) error
}
