// Package agent makes a machine a node: it registers with a server, runs the
// allocations that it is given, and reports on them.
package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/agent/internal/taskenv"
)

// Agent is a running node. A process may have several, each with its own
// DataDir. Its methods may be called concurrently.
type Agent struct {
	home     *home
	allocs   *allocSet
	reporter *reporter

	stopLoops context.CancelFunc
	loops     sync.WaitGroup
	closeOnce sync.Once
	closeErr  error
}

// Start makes one attempt to join the server, and fails if the server refuses
// the node. If the server cannot be reached, the agent keeps trying in the
// background; otherwise the node is ready on return.
func Start(cfg Config) (*Agent, error) {
	cfg.setDefaults()
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	home, err := openHome(cfg.DataDir)
	if err != nil {
		return nil, err
	}
	a := &Agent{home: home}
	if err := a.start(cfg); err != nil {
		_ = home.close() // the first error is the one that helps
		return nil, err
	}
	return a, nil
}

func (a *Agent) start(cfg Config) error {
	drivers := builtinDrivers(cfg)
	node, err := describeNode(cfg, a.home, drivers)
	if err != nil {
		return err
	}
	a.reporter = newReporter(cfg.Server, a.home.auth, cfg.Logger)
	a.allocs = newAllocSet(a.home.store, a.reporter, runner.Config{
		Host:    taskenv.Host{Node: node, Region: cfg.Region, Inherited: slices.Clone(cfg.Env)},
		Drivers: drivers,
		Logger:  cfg.Logger,
		Changed: a.reporter.mark,
	})
	s := &session{server: cfg.Server, auth: a.home.auth, spec: node.NodeSpec, log: cfg.Logger, allocs: a.allocs, reporter: a.reporter}
	ttl, err := s.join(context.Background())
	if isRefusal(err) {
		return err
	}
	var ctx context.Context
	ctx, a.stopLoops = context.WithCancel(context.Background())
	a.loops.Go(func() { s.run(ctx, ttl, err) })
	a.loops.Go(func() { a.reporter.run(ctx) })
	return nil
}

// NodeID returns the node's ID, which lasts as long as its DataDir.
func (a *Agent) NodeID() string { return a.home.auth.ID }

// Close stops every task, waiting out its kill timeout if need be. Allocations
// that it cuts short are reported as failed, so that they are rescheduled; what
// the server cannot be told now, the next agent on the DataDir tells it.
// Close the agent before its server.
func (a *Agent) Close() error {
	a.closeOnce.Do(func() {
		a.allocs.shutdown() // heartbeats go on meanwhile, so that nothing is taken for lost
		a.stopLoops()
		a.loops.Wait()
		a.reporter.flushOnce()
		a.closeErr = a.home.close()
	})
	return a.closeErr
}
