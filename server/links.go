package server

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// attachWait is how long a call waits for a node that may be reconnecting.
const attachWait = 3 * time.Second

// askPeersGap is how often it meanwhile asks the other servers.
const askPeersGap = 250 * time.Millisecond

// ServeNode attaches a registered node, so that [Server.DialNode] reaches it
// though it listens on nothing. Each call runs serve on a goroutine of its own,
// and its connection is closed when serve returns or the attachment ends.
//
// It returns once the attachment has ended and so has every serve, always with
// an error: [structs.ErrConflict] if a newer attachment of the node replaced it.
func (s *Server) ServeNode(ctx context.Context, auth structs.NodeAuth, serve func(context.Context, structs.NodeCall, net.Conn)) error {
	if err := s.authenticate(ctx, auth); err != nil {
		return err
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer context.AfterFunc(s.closing, func() { end(errClosing) })()

	l := &link{auth: auth, calls: make(chan linkCall), end: end}
	defer s.links.attach(l)()
	for {
		select {
		case call := <-l.calls:
			calls.Go(func() {
				defer call.conn.Close()
				defer context.AfterFunc(ctx, func() { _ = call.conn.Close() })()
				serve(ctx, call.header, call.conn)
			})
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// DialNode opens a call to a node, for package remote to make use of. Every
// call that a server passes to a node comes through here. The context covers
// only the dialling.
//
// The error is [structs.ErrUnavailable] if the node is attached to no server, and
// either is down or does not attach within 3 seconds.
func (s *Server) DialNode(ctx context.Context, call structs.NodeCall) (net.Conn, error) {
	node, err := s.nodeFor(ctx, call)
	if err != nil {
		return nil, err
	}
	call.NodeID = node.ID
	for giveUp := time.After(attachWait); ; {
		calls, changed := s.callsTo(node.ID)
		if calls == nil {
			if peer := s.peerWith(ctx, node.ID); peer != nil {
				return rpc.DialOwnNode.Dial(ctx, peer, call)
			}
		} else if conn, err := s.dialOwnNode(ctx, call); err == nil {
			return conn, nil
		}
		if node.Status == structs.NodeDown || node.Status == structs.NodeDisconnected {
			return nil, structs.ErrUnavailable.Withf("node %q (%s) is %s", node.Name, node.ID, node.Status)
		}
		select {
		case <-changed:
		case <-time.After(askPeersGap):
		case <-giveUp:
			return nil, structs.ErrUnavailable.Withf("node %q (%s) is not connected to the server", node.Name, node.ID)
		case <-s.closing.Done():
			return nil, errClosing
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// dialOwnNode opens a call to a node that is attached to this server.
func (s *Server) dialOwnNode(ctx context.Context, call structs.NodeCall) (net.Conn, error) {
	near, far := net.Pipe()
	for calls, changed := s.callsTo(call.NodeID); calls != nil; calls, changed = s.callsTo(call.NodeID) {
		select {
		case calls <- linkCall{call, far}:
			return near, nil
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, structs.ErrUnavailable.Withf("node %s has just lost its connection", call.NodeID)
}

// peerWith returns the first other server to say that a node is attached to it, or nil.
func (s *Server) peerWith(ctx context.Context, nodeID string) *rpc.Conn {
	ctx, cancel := context.WithTimeout(ctx, attachWait/3)
	defer cancel()
	peers := s.replica.Peers()
	answers := make(chan *rpc.Conn, len(peers))
	for _, peer := range peers {
		go func() {
			if has, _ := rpc.HasNode.Call(ctx, peer, nodeID); !has {
				peer = nil
			}
			answers <- peer
		}()
	}
	for range peers {
		if peer := <-answers; peer != nil {
			return peer
		}
	}
	return nil
}

// nodeFor returns the node that a call is for.
func (s *Server) nodeFor(ctx context.Context, call structs.NodeCall) (*structs.Node, error) {
	if err := call.Validate(); err != nil {
		return nil, err
	}
	st, err := s.latest(ctx)
	if err == nil {
		err = gate.Again(ctx, st) // A caller that asked for a stale answer was let in by an older state.
	}
	if err != nil {
		return nil, err
	}
	id := call.NodeID
	if call.AllocID != "" {
		alloc, err := found(st.Allocation(call.AllocID), "allocation", call.AllocID)
		if err != nil {
			return nil, err
		}
		if id != "" && id != alloc.NodeID {
			return nil, structs.ErrNotFound.Withf("allocation %s is not on node %.80q", alloc.ID, id)
		}
		id = alloc.NodeID
	}
	return found(st.Node(id), "node", id)
}

// callsTo returns where a node takes calls, or nil, and a channel that is closed when that may have changed.
func (s *Server) callsTo(nodeID string) (chan<- linkCall, <-chan struct{}) {
	l, changed := s.links.find(nodeID)
	if l == nil {
		return nil, changed
	}
	// The node may have been purged since it attached, and its ID taken by another.
	if _, err := s.store.Current().Authenticate(l.auth); err != nil {
		l.end(err)
		return nil, changed
	}
	return l.calls, changed
}
