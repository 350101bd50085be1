package agent

import (
	"context"
	"net"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/internal/nodecall"
	"github.com/drover-sched/drover/structs"
)

// linkServer is the part of a server through which calls reach a node.
type linkServer interface {
	// ServeNode passes the node its calls, until it fails or ctx ends.
	ServeNode(ctx context.Context, auth structs.NodeAuth, serve func(context.Context, structs.NodeCall, net.Conn)) error
}

// DialNode opens a call to this agent's own node, with no server in between.
// Package remote makes use of it: remote.New(agent).Logs(...).
func (a *Agent) DialNode(ctx context.Context, call structs.NodeCall) (net.Conn, error) {
	if err := call.Validate(); err != nil {
		return nil, err
	}
	if call.NodeID != "" && call.NodeID != a.NodeID() {
		return nil, structs.ErrNotFound.Withf("this agent is node %s, and only a server can reach node %.80q", a.NodeID(), call.NodeID)
	}
	near, far := net.Pipe()
	go a.methods().Serve(context.WithoutCancel(ctx), call, far)
	return near, nil
}

// methods is all that the node can be asked.
func (a *Agent) methods() *nodecall.Node {
	n := nodecall.NewNode(hclog.NewNullLogger())
	nodecall.Logs.Handle(n, a.readLogs)
	nodecall.ListFiles.Handle(n, a.listFiles)
	nodecall.StatFile.Handle(n, a.statFile)
	nodecall.ReadFile.Handle(n, a.readFile)
	return n
}
