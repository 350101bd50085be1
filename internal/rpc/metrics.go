package rpc

import (
	"context"
	"errors"
	"strings"

	"github.com/drover-sched/drover/internal/metrics"
	"github.com/drover-sched/drover/structs"
)

// Report writes the server's metrics.
func (s *Server) Report(to metrics.Sink) {
	b := s.bounds
	to.Include(s.requests, b.refusals)
	to.Gauge("rpc_connections", "Open RPC connections, but for those of other servers.", float64(b.door.Open()))
	to.Gauge("rpc_calls", "Open RPC calls, but for those of other servers.", float64(b.calls.Used()))
	to.Gauge("rpc_request_bytes", "Bytes of RPC requests that are being read or decided.", float64(b.userBytes.Used()+b.nodeBytes.Used()))
}

func (s *Server) count(method string, err error) {
	if s.handlers[method] == nil { // or callers could make any number of series
		method = "unknown"
	}
	s.requests.WithLabelValues(method, outcomeOf(err)).Inc()
}

func outcomeOf(err error) string {
	if err == nil {
		return "ok"
	}
	if kind, _ := errors.AsType[structs.ErrorKind](err); kind != "" {
		return strings.ReplaceAll(string(kind), " ", "_")
	}
	if errors.Is(err, context.Canceled) {
		return "canceled"
	}
	return "failed"
}
