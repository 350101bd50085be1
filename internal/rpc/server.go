package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/internal/metrics"
	"github.com/drover-sched/drover/internal/overload"
	"github.com/drover-sched/drover/internal/pki"
	"github.com/drover-sched/drover/structs"
)

// Server answers calls. Add every handler and any [Guard] before [Server.Serve].
//
//  1. A connection is anonymous until its handshake ends, and waits in the lobby meanwhile.
//  2. Only a connection that [Cluster.Admit] has accepted is a peer's. A peer's calls are
//     neither guarded nor limited, as the peer has done both for its own caller.
//  3. Every other call passes the limits before it is read whole, and the guard before it runs.
//  4. A call's context ends when its caller hangs up, and a panic ends only that call.
type Server struct {
	config   ServerConfig
	handlers map[string]handler
	guard    Guard // nil lets anyone call
	bounds   *bounds
	refusals pki.Refusals
	requests *prometheus.CounterVec
}

// ServerConfig describes a [Server]. Only Logger is required.
type ServerConfig struct {
	Logger  hclog.Logger
	TLS     *mtls.Identity
	Cluster Cluster // nil refuses every peer
	Limits  Limits
}

// Cluster is what the protocol needs of a server's place among its peers.
type Cluster interface {
	// Admit judges a connection that claims to be a peer's.
	Admit(Hello, mtls.Role) error
	// ServeRaft returns when a peer's connection for raft has ended.
	ServeRaft(context.Context, net.Conn)
	// Addresses lists the servers, unless there is only one.
	Addresses() []string
}

// A handler reads a request, and returns the call that answers it.
type handler func(*codec.Decoder) (call, error)

type call func(context.Context, line) (reply any, err error)

// line leads to the other end of a call.
type line struct {
	*stream
	hangUp context.CancelFunc
}

// watch cancels the call once the caller closes its side, which it does only
// when it no longer waits. Nothing else may read the stream afterwards.
func (c line) watch() {
	go func() {
		_, _ = io.Copy(io.Discard, c.stream)
		c.hangUp()
	}()
}

// NewServer returns a server with no methods.
func NewServer(config ServerConfig) *Server {
	return &Server{
		config: config, handlers: map[string]handler{}, bounds: newBounds(config.Limits),
		requests: metrics.NewCounters("rpc_requests_total", "RPC calls that have been answered.", "method", "outcome"),
	}
}

// incoming is a call that has yet to be read.
type incoming struct {
	stream *stream
	from   Caller
	past   *overload.Limit // if it is past one, which only a heartbeat may be
	moveOn bool            // that limit is on connections, so another server may have room
}

func (s *Server) serveCall(ctx context.Context, in incoming) {
	stream, from := in.stream, in.from
	defer stream.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	meter := &overload.Meter{From: stream}
	defer meter.Release()
	_ = stream.SetReadDeadline(time.Now().Add(requestTimeout))
	header, answer, err := s.readRequest(in, meter)
	if err != nil {
		meter.Release()
		s.reply(stream, header, nil, err)
		_ = stream.SetReadDeadline(time.Now().Add(requestTimeout))
		_, _ = io.Copy(io.Discard, stream) // The caller reads nothing until it has sent all.
		return
	}
	_ = stream.SetReadDeadline(time.Time{})
	from.Token = header.Token
	reply, err := s.run(WithRequestID(withCaller(ctx, from), header.ID), answer, line{stream, cancel})
	if far, ok := reply.(farEnd); ok {
		s.reply(stream, header, nil, nil)
		splice(stream, far)
	} else {
		s.reply(stream, header, reply, err)
	}
}

func (s *Server) reply(stream net.Conn, to requestHeader, reply any, err error) {
	s.count(to.Method, err)
	if errors.Is(err, context.Canceled) { // If the caller still listens, it was the server that gave up.
		err = Elsewhere(structs.ErrUnavailable.Withf("the server is closing"))
	}
	header := replyHeader{Failure: toFailure(err), Elsewhere: IsElsewhere(err)}
	if cluster := s.config.Cluster; cluster != nil {
		if servers := cluster.Addresses(); digestOf(servers) != to.Servers {
			header.Servers = servers
		}
	}
	_ = stream.SetWriteDeadline(time.Now().Add(requestTimeout))
	if err := Send(stream, &header, reply); err != nil {
		s.config.Logger.Debug("cannot send a reply", "error", err)
	}
	_ = stream.SetWriteDeadline(time.Time{})
}

func (s *Server) readRequest(in incoming, meter *overload.Meter) (header requestHeader, answer call, err error) {
	frame, err := beginFrame(meter, maxRequestBytes)
	if err != nil {
		return header, nil, unreadable(err)
	}
	if in.past != nil || !frame.whole() { // What it may cost depends on its method.
		_ = distrusting(frame.data).Decode(&header) // One that is too long to be all there is a user's.
		meter.Budget = s.bounds.bytesFor(header.Method, in.from)
	}
	if in.past != nil && header.Method != string(Heartbeat) {
		if err = in.past.Refuse(); in.moveOn {
			err = Elsewhere(err)
		}
		return header, nil, err
	}
	if err := frame.finish(meter); err != nil {
		return header, nil, unreadable(err)
	}
	return s.decodeRequest(frame.data, in.from)
}

func (s *Server) decodeRequest(frame []byte, from Caller) (header requestHeader, answer call, err error) {
	decoder := distrusting(frame)
	err = decoder.Decode(&header)
	read := s.handlers[header.Method]
	switch {
	case err != nil:
	case read == nil:
		return header, nil, structs.ErrInvalid.Withf("this server has no method %.80q; it may be older than the caller", header.Method)
	case strings.HasPrefix(header.Method, PeerPrefix) && !from.Peer:
		return header, nil, structs.ErrDenied.Withf("only the cluster's servers may call %s", header.Method)
	case len(header.ID.Slot) > maxSlotBytes:
		err = errors.New("its ID is too long")
	default:
		answer, err = read(decoder)
	}
	if err != nil {
		return header, nil, unreadable(err)
	}
	return header, answer, nil
}

func distrusting(data []byte) *codec.Decoder {
	decoder := codec.NewDecoder(data)
	decoder.Distrust()
	return decoder
}

func unreadable(cause error) error {
	if errors.Is(cause, structs.ErrOverloaded) {
		return cause
	}
	return structs.ErrInvalid.Withf("the request cannot be read: %v", cause)
}

// run keeps a panic in one call from ending the process that embeds the server.
func (s *Server) run(ctx context.Context, answer call, from line) (reply any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.config.Logger.Error("a call panicked", "panic", cause, "stack", hclog.Stacktrace())
			err = fmt.Errorf("the server panicked: %v", cause)
		}
	}()
	return answer(ctx, from)
}
