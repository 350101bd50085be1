package agent

import (
	"context"
	"net"
	"time"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/internal/nodecall"
	"github.com/drover-sched/drover/structs"
)

// DialNode opens a call to this agent's own node, with no server in between.
// It checks no token. Use it through package remote, as in remote.New(agent).Logs(...).
func (a *Agent) DialNode(_ context.Context, call structs.NodeCall) (net.Conn, error) {
	if err := call.Validate(); err != nil {
		return nil, err
	}
	if call.NodeID != "" && call.NodeID != a.NodeID() {
		return nil, structs.ErrNotFound.Withf("this agent is node %s, and only a server can reach node %.80q", a.NodeID(), call.NodeID)
	}
	near, far := net.Pipe()
	go a.methods.Serve(a.alive, call, far)
	return near, nil
}

// serveLink keeps the node attached to its server, so that calls reach it though it listens on nothing.
func (a *Agent) serveLink(ctx context.Context) {
	for retry := (backoff.Backoff{}); ctx.Err() == nil; {
		began := time.Now()
		err := a.learnAccess(ctx)
		if err == nil {
			err = a.cfg.Server.ServeNode(ctx, a.home.auth, a.methods.Serve)
		}
		if time.Since(began) > callTimeout {
			retry = backoff.Backoff{}
		}
		a.cfg.Logger.Debug("the node is not taking calls", "error", err) // The session tells of an outage.
		select {
		case <-time.After(retry.Next()):
		case <-a.session.reached:
		case <-ctx.Done():
		}
	}
}

// newMethods returns all that the node can be asked.
func (a *Agent) newMethods() *nodecall.Node {
	n := nodecall.NewNode(a.cfg.Logger)
	nodecall.Logs.Handle(n, a.readLogs)
	nodecall.ListFiles.Handle(n, a.listFiles)
	nodecall.StatFile.Handle(n, a.statFile)
	nodecall.ReadFile.Handle(n, a.readFile)
	nodecall.Exec.Handle(n, a.exec)
	nodecall.Restart.Handle(n, a.restart)
	nodecall.Signal.Handle(n, a.signal)
	nodecall.Checks.Handle(n, a.checks)
	nodecall.Usage.Handle(n, a.usage)
	nodecall.HostUsage.Handle(n, a.hostUsage)
	nodecall.Meta.Handle(n, a.meta)
	nodecall.SetMeta.Handle(n, a.setMeta)
	nodecall.Reconcile.Handle(n, a.reconcile)
	return n
}
