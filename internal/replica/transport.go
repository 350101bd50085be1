package replica

import (
	"context"
	"io"
	"net"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/internal/rpc"
)

const (
	transportTimeout = 10 * time.Second
	redialPause      = 100 * time.Millisecond
)

// transport is raft's own, over connections to the RPC port that name the server they are for.
type transport struct {
	*raft.NetworkTransport
	replica *Replica
}

func (r *Replica) newTransport() transport {
	r.streams = &streams{replica: r, arrivals: make(chan net.Conn), closed: make(chan struct{})}
	return transport{replica: r, NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: r.streams, Logger: raftLogger(r.config.Logger), Timeout: transportTimeout, MaxPool: 3,
		MaxRPCsInFlight:         1, // A leader commits one batch at a time.
		MsgpackUseNewTimeFormat: true,
	})}
}

// route is what [streams.Dial] takes apart.
func (t transport) route(id raft.ServerID, configured raft.ServerAddress) raft.ServerAddress {
	return raft.ServerAddress(string(id) + " " + t.replica.addressOf(string(id), string(configured)))
}

// AppendEntries keeps trying to deliver the log. Left to itself raft backs off for
// up to ten seconds, during which a server that has come back is of no use.
func (t transport) AppendEntries(id raft.ServerID, to raft.ServerAddress, request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse) error {
	r, isHeartbeat := t.replica, request.PrevLogEntry == 0 && len(request.Entries) == 0
	for {
		err := t.NetworkTransport.AppendEntries(id, t.route(id, to), request, reply)
		if err == nil || isHeartbeat || !backoff.Sleep(r.open, redialPause) {
			return err
		}
		<-r.started
		if _, listed := r.server(string(id)); !listed || !r.leadsIn(request.Term) {
			return err
		}
	}
}

func (t transport) RequestVote(id raft.ServerID, to raft.ServerAddress, request *raft.RequestVoteRequest, reply *raft.RequestVoteResponse) error {
	return t.NetworkTransport.RequestVote(id, t.route(id, to), request, reply)
}

func (t transport) RequestPreVote(id raft.ServerID, to raft.ServerAddress, request *raft.RequestPreVoteRequest, reply *raft.RequestPreVoteResponse) error {
	return t.NetworkTransport.RequestPreVote(id, t.route(id, to), request, reply)
}

func (t transport) TimeoutNow(id raft.ServerID, to raft.ServerAddress, request *raft.TimeoutNowRequest, reply *raft.TimeoutNowResponse) error {
	return t.NetworkTransport.TimeoutNow(id, t.route(id, to), request, reply)
}

func (t transport) InstallSnapshot(
	id raft.ServerID, to raft.ServerAddress, request *raft.InstallSnapshotRequest, reply *raft.InstallSnapshotResponse, data io.Reader,
) error {
	err := t.NetworkTransport.InstallSnapshot(id, t.route(id, to), request, reply, data)
	if err == nil && reply.Success {
		t.replica.logger.Info("a server has caught up by snapshot", "name", t.replica.directory.find(string(id)).Name, "bytes", request.Size)
	}
	return err
}

// streams is the [raft.StreamLayer]. Its connections all end when the replica closes.
type streams struct {
	replica  *Replica
	arrivals chan net.Conn
	closed   chan struct{}
}

func (s *streams) Dial(route raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	id, address, _ := strings.Cut(string(route), " ")
	conn, err := s.replica.dialer(rpc.Hello{To: id, Raft: true}).Dial(s.replica.open, address, min(timeout, peerTimeout))
	if err != nil {
		return nil, err
	}
	return closedWith(s.replica.open, conn), nil
}

func (s *streams) Accept() (net.Conn, error) {
	select {
	case conn := <-s.arrivals:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

// Close is called once.
func (s *streams) Close() error {
	close(s.closed)
	return nil
}

func (s *streams) Addr() net.Addr  { return s }
func (s *streams) Network() string { return "tcp" }
func (s *streams) String() string  { return s.replica.ownAddress() }

// ServeRaft hands a peer's connection to raft, and returns when it has ended.
func (r *Replica) ServeRaft(ctx context.Context, conn net.Conn) {
	held := closedWith(ctx, conn)
	select {
	case r.streams.arrivals <- held:
	case <-held.open.Done():
	}
	<-held.open.Done()
}

// boundConn is a connection whose life is a context's.
type boundConn struct {
	net.Conn
	open context.Context
	end  context.CancelFunc
}

func closedWith(ctx context.Context, conn net.Conn) boundConn {
	ctx, end := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return boundConn{conn, ctx, end}
}

func (c boundConn) Close() error {
	c.end()
	return nil
}
