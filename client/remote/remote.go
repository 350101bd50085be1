// Package remote reaches into running allocations and their nodes: logs, files,
// commands, signals, usage and metadata. It works the same through an embedded
// server, an RPC client or a node's own agent:
//
//	nodes := remote.New(server)
//	err := nodes.Signal(ctx, allocID, "web", "SIGHUP")
//
// IDs are given in full. Errors have the kinds of [structs.ErrorKind]. A node
// that cannot be reached, or is lost during a call, gives [structs.ErrUnavailable];
// the call is not repeated, and may or may not have taken effect.
package remote

import (
	"context"
	"io"
	"net"

	"github.com/drover-sched/drover/internal/nodecall"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// Dialer opens calls to nodes. A server, a client and an agent are each one.
type Dialer interface {
	// DialNode returns a connection to the node that a call is for.
	DialNode(ctx context.Context, call structs.NodeCall) (net.Conn, error)
}

// Nodes calls the nodes that a [Dialer] can reach. It is safe for concurrent use.
// Ending a call's context ends the work on the node too.
type Nodes struct {
	dialer Dialer
}

// New returns the nodes behind a dialer. There is nothing to close.
func New(dialer Dialer) *Nodes { return &Nodes{dialer} }

func (n *Nodes) alloc(id string) nodecall.Target {
	return nodecall.Target{Dial: n.dialer.DialNode, AllocID: id}
}

func (n *Nodes) node(id string) nodecall.Target {
	return nodecall.Target{Dial: n.dialer.DialNode, NodeID: id}
}

// Logs reads a task's output, which is empty until the task starts. The reader
// gives [io.EOF] only at the true end. Ending ctx or closing it interrupts a read.
func (n *Nodes) Logs(ctx context.Context, allocID string, request structs.LogRequest) (io.ReadCloser, error) {
	return nodecall.Logs.Open(ctx, n.alloc(allocID), request)
}

// ListFiles lists a folder, by name. Paths start from the allocation's folder,
// and have slashes. One that leads out of it, or into a task's secrets, gives
// [structs.ErrDenied].
func (n *Nodes) ListFiles(ctx context.Context, allocID, path string) ([]structs.FileInfo, error) {
	return nodecall.ListFiles.Call(ctx, n.alloc(allocID), path)
}

// StatFile describes a file or a folder, after following links.
func (n *Nodes) StatFile(ctx context.Context, allocID, path string) (structs.FileInfo, error) {
	return nodecall.StatFile.Call(ctx, n.alloc(allocID), path)
}

// ReadFile reads a regular file. Its reader behaves as that of [Nodes.Logs].
func (n *Nodes) ReadFile(ctx context.Context, allocID string, request structs.FileRequest) (io.ReadCloser, error) {
	return nodecall.ReadFile.Open(ctx, n.alloc(allocID), request)
}

// Exec runs a command where a running task runs, and returns its exit code once
// all its output is written. A read of Stdin that is waiting then is abandoned,
// and what it returns is dropped.
func (n *Nodes) Exec(ctx context.Context, allocID, task string, command structs.Command, streams structs.Streams) (int, error) {
	return nodecall.Exec.Run(ctx, n.alloc(allocID), task, command, streams)
}

// Restart restarts a task in place or, if task is empty, those that are running.
func (n *Nodes) Restart(ctx context.Context, allocID, task string) error {
	_, err := nodecall.Restart.Call(ctx, n.alloc(allocID), nodecall.RestartRequest{Task: task})
	return err
}

// RestartAll starts an allocation over in place, with the tasks that have finished too.
func (n *Nodes) RestartAll(ctx context.Context, allocID string) error {
	_, err := nodecall.Restart.Call(ctx, n.alloc(allocID), nodecall.RestartRequest{All: true})
	return err
}

// Signal sends a signal such as "SIGHUP" to a task or, if task is empty, to those that are running.
func (n *Nodes) Signal(ctx context.Context, allocID, task, signal string) error {
	_, err := nodecall.Signal.Call(ctx, n.alloc(allocID), nodecall.SignalRequest{Task: task, Signal: signal})
	return err
}

// Checks returns the latest result of each check of an allocation's services.
func (n *Nodes) Checks(ctx context.Context, allocID string) ([]structs.CheckResult, error) {
	return nodecall.Checks.Call(ctx, n.alloc(allocID), rpc.None{})
}

// Usage returns what an allocation's running tasks use, by name.
func (n *Nodes) Usage(ctx context.Context, allocID string) (map[string]structs.TaskUsage, error) {
	return nodecall.Usage.Call(ctx, n.alloc(allocID), rpc.None{})
}

// HostUsage measures a node's machine, which takes a fifth of a second.
func (n *Nodes) HostUsage(ctx context.Context, nodeID string) (structs.HostUsage, error) {
	return nodecall.HostUsage.Call(ctx, n.node(nodeID), rpc.None{})
}

// Meta returns a node's metadata.
func (n *Nodes) Meta(ctx context.Context, nodeID string) (structs.NodeMeta, error) {
	return nodecall.Meta.Call(ctx, n.node(nodeID), rpc.None{})
}

// SetMeta changes some keys of a node's metadata, and returns it all. A nil value removes its key.
func (n *Nodes) SetMeta(ctx context.Context, nodeID string, changes map[string]*string) (structs.NodeMeta, error) {
	return nodecall.SetMeta.Call(ctx, n.node(nodeID), changes)
}

// Reconcile has a node compare what it runs with what the server believes, and mend the differences.
func (n *Nodes) Reconcile(ctx context.Context, nodeID string, request structs.ReconcileRequest) ([]structs.Finding, error) {
	return nodecall.Reconcile.Call(ctx, n.node(nodeID), request)
}
