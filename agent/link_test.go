//go:build unix

package agent_test

import (
	"cmp"
	"context"
	"net"
	"sync"
	"time"

	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// link is an agent's connection to a real server, which a test can cut or move.
type link struct {
	ttl time.Duration // unless 0, given to the agent in place of the server's

	mu         sync.Mutex
	server     *server.Server // nil while cut
	current    context.Context
	interrupt  context.CancelFunc
	registered structs.NodeSpec
	lostCalls  map[string]int
}

func (l *link) connect(s *server.Server) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.interrupt != nil {
		l.interrupt()
	}
	l.server, l.lostCalls = s, map[string]int{}
	l.current, l.interrupt = context.WithCancel(context.Background())
}

func (l *link) call(ctx context.Context, name string, do func(context.Context, *server.Server) error) error {
	l.mu.Lock()
	s, current := l.server, l.current
	if s == nil {
		l.lostCalls[name]++
	}
	l.mu.Unlock()
	if s == nil {
		return structs.ErrUnavailable
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(current, cancel)()
	return do(ctx, s)
}

func (l *link) RegisterNode(ctx context.Context, auth structs.NodeAuth, spec structs.NodeSpec) (receipt structs.Receipt, err error) {
	l.mu.Lock()
	l.registered = spec
	l.mu.Unlock()
	err = l.call(ctx, "register", func(ctx context.Context, s *server.Server) error {
		receipt, err = s.RegisterNode(ctx, auth, spec)
		return err
	})
	return receipt, err
}

func (l *link) Heartbeat(ctx context.Context, auth structs.NodeAuth) (ttl time.Duration, err error) {
	err = l.call(ctx, "heartbeat", func(ctx context.Context, s *server.Server) error {
		ttl, err = s.Heartbeat(ctx, auth)
		return err
	})
	return cmp.Or(l.ttl, ttl), err
}

func (l *link) AssignedAllocations(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) (allocs []*structs.Allocation, index uint64, err error) {
	err = l.call(ctx, "watch", func(ctx context.Context, s *server.Server) error {
		allocs, index, err = s.AssignedAllocations(ctx, auth, wait)
		return err
	})
	return allocs, index, err
}

func (l *link) ReportAllocations(ctx context.Context, auth structs.NodeAuth, reports []structs.AllocReport) (receipt structs.Receipt, err error) {
	err = l.call(ctx, "report", func(ctx context.Context, s *server.Server) error {
		receipt, err = s.ReportAllocations(ctx, auth, reports)
		return err
	})
	return receipt, err
}

func (l *link) Lookup(ctx context.Context, auth structs.NodeAuth, lookup structs.Lookup, wait structs.Wait) (found structs.Found, index uint64, err error) {
	err = l.call(ctx, "lookup", func(ctx context.Context, s *server.Server) error {
		found, index, err = s.Lookup(ctx, auth, lookup, wait)
		return err
	})
	return found, index, err
}

func (l *link) AssignedVolumes(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) (volumes structs.NodeVolumes, index uint64, err error) {
	err = l.call(ctx, "volumes", func(ctx context.Context, s *server.Server) error {
		volumes, index, err = s.AssignedVolumes(ctx, auth, wait)
		return err
	})
	return volumes, index, err
}

func (l *link) ReportVolume(ctx context.Context, auth structs.NodeAuth, report structs.VolumeReport) (receipt structs.Receipt, err error) {
	err = l.call(ctx, "report volume", func(ctx context.Context, s *server.Server) error {
		receipt, err = s.ReportVolume(ctx, auth, report)
		return err
	})
	return receipt, err
}

func (l *link) ServeNode(ctx context.Context, auth structs.NodeAuth, serve func(context.Context, structs.NodeCall, net.Conn)) error {
	return l.call(ctx, "serve", func(ctx context.Context, s *server.Server) error { return s.ServeNode(ctx, auth, serve) })
}

func (l *link) ACLEnabled(ctx context.Context) (on bool, err error) {
	err = l.call(ctx, "acl", func(ctx context.Context, s *server.Server) error {
		on, err = s.ACLEnabled(ctx)
		return err
	})
	return on, err
}

func (l *link) JudgeAgentRequest(ctx context.Context, auth structs.NodeAuth, request structs.AgentRequest) error {
	return l.call(ctx, "judge", func(ctx context.Context, s *server.Server) error { return s.JudgeAgentRequest(ctx, auth, request) })
}

func (l *link) WorkloadToken(ctx context.Context, auth structs.NodeAuth, task structs.TaskRef) (token string, err error) {
	err = l.call(ctx, "token", func(ctx context.Context, s *server.Server) error {
		token, err = s.WorkloadToken(ctx, auth, task)
		return err
	})
	return token, err
}
