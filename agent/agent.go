// Package agent makes a machine a node of a cluster: it registers with a server,
// runs the allocations that it is given, and reports on them.
//
// Begin with [Start]. Its [Config] needs a [Server], which is either an embedded
// server or an RPC client, and at least one driver:
//
//	node, err := agent.Start(agent.Config{Server: s, EnableRawExec: true})
//	...
//	defer node.Close()
//
// To run tasks in a way of your own, implement [driver.Driver] and name it in
// [Config.Drivers], as the example does.
//
// The raw_exec and exec drivers supervise each task with a second copy of the
// running program. This package's initialization takes that copy over, so its main
// never runs, but the init functions of other packages may.
package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/artifact"
	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/agent/internal/taskenv"
	"github.com/drover-sched/drover/agent/internal/volumes"
	"github.com/drover-sched/drover/internal/nodecall"
	"github.com/drover-sched/drover/structs"
)

// Agent is a running node. A process may have several, each with its own
// DataDir. Its methods may be called concurrently.
//
// It keeps these invariants:
//
//  1. Tasks do not depend on the agent's life. All that is needed to take them over
//     is in the DataDir, and the next agent resumes from that without the server.
//  2. An allocation is started or stopped only on an answer from the server. Silence
//     changes nothing, unless its group has stop_on_client_after.
//  3. One goroutine applies the server's lists, so an older never follows a newer.
//  4. A report carries an allocation's latest state and not its history, so an
//     outage builds up no backlog.
//  5. The node listens on no port. Operators' calls arrive over the connection that
//     it keeps open to its server.
type Agent struct {
	cfg      Config
	home     *home
	owned    []io.Closer // the drivers that it made
	self     *description
	volumes  *volumes.Manager
	allocs   *allocSet
	reporter *reporter
	session  *session
	methods  *nodecall.Node

	serversACL *lastingFlag // whether the servers had access control on when last asked

	alive     context.Context // ends at Close
	stopLoops context.CancelFunc
	loops     sync.WaitGroup
	closeOnce sync.Once
	closeErr  error
}

// Start takes over the tasks that an earlier agent left in the DataDir, and makes
// one attempt to join the server. It fails if the server refuses the node. If
// the server cannot be reached, the agent keeps trying in the background;
// otherwise the node is ready on return.
func Start(cfg Config) (*Agent, error) {
	cfg.setDefaults()
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	home, err := openHome(cfg.DataDir)
	if err != nil {
		return nil, err
	}
	a := &Agent{cfg: cfg, home: home, serversACL: loadFlag(home.path, "acl-enabled")}
	if err = a.assemble(); err == nil {
		err = a.connect()
	}
	if err != nil {
		_ = a.release() // the first error is the one that helps
		return nil, err
	}
	return a, nil
}

// assemble builds the agent's parts, and resumes the allocations that are on disk.
func (a *Agent) assemble() (err error) {
	cfg, auth := a.cfg, a.home.auth
	var drivers map[string]driver.Driver
	drivers, a.owned = makeDrivers(cfg, a.home.path)
	if a.self, err = describe(cfg, a.home, drivers); err != nil {
		return err
	}
	a.volumes = volumes.New(volumes.Config{
		Server: cfg.Server, Auth: auth, Static: cfg.HostVolumes, Logger: cfg.Logger,
		Dir: cmp.Or(cfg.VolumesDir, filepath.Join(a.home.path, "volumes")),
	})
	a.reporter = newReporter(cfg.Server, auth, cfg.Logger)
	a.allocs, err = resumeAllocs(a.home.store, a.reporter, runner.Config{
		Host: func() taskenv.Host { return taskenv.Host{Node: a.self.node(), Region: cfg.Region, Inherited: cfg.Env} },
		Lookup: func(ctx context.Context, lookup structs.Lookup, wait structs.Wait) (structs.Found, uint64, error) {
			return cfg.Server.Lookup(ctx, auth, lookup, wait)
		},
		Token: func(ctx context.Context, task structs.TaskRef) (string, error) {
			return cfg.Server.WorkloadToken(ctx, auth, task)
		},
		Drivers: drivers, Volume: a.volumes.Resolve, Artifacts: artifact.Limits(cfg.Artifacts),
		Ephemeral: a.home.temporary, Logger: cfg.Logger, Changed: a.reporter.mark, Readiness: readinessFunc(cfg.Readiness),
	})
	a.session = &session{
		server: cfg.Server, auth: auth, log: cfg.Logger, reconcileEvery: cfg.ReconcileEvery,
		home: a.home, self: a.self, allocs: a.allocs, reporter: a.reporter, inquiries: make(chan inquiry),
		reached: make(chan struct{}, 1), silentSince: a.home.lastHeard(),
	}
	a.methods = a.newMethods()
	return err
}

// connect makes the first attempt to join the server, and starts the background loops.
func (a *Agent) connect() error {
	ttl, err := a.session.join(context.Background())
	if isRefusal(err) {
		a.allocs.shutdown((*runner.Runner).Leave)
		return err
	}
	if err != nil {
		a.allocs.goOnAlone(a.session.silentSince)
	} else {
		_ = a.learnAccess(context.Background()) // before any request can come; serveLink tries again
	}
	a.alive, a.stopLoops = context.WithCancel(context.Background())
	a.loops.Go(func() { a.session.run(a.alive, ttl, err) })
	a.loops.Go(func() { a.reporter.run(a.alive) })
	a.loops.Go(func() { a.serveLink(a.alive) })
	a.loops.Go(func() { a.volumes.Run(a.alive) })
	a.loops.Go(func() { a.self.watchDrivers(a.alive) })
	a.loops.Go(func() { a.allocs.keepTidy(a.alive, a.cfg.Tidying) })
	return nil
}

// NodeID returns the node's ID, which lasts as long as its DataDir.
func (a *Agent) NodeID() string { return a.home.auth.ID }

// Drivers names, in order, the drivers that can run tasks now.
func (a *Agent) Drivers() []string { return a.self.healthyDrivers() }

// Close ends the agent and leaves its tasks running, for the next agent on the
// DataDir to take over. Close the agent before its server.
//
// With [Config.StopTasksOnClose] it first stops every task, waiting out its kill
// timeout if need be. Allocations that it cuts short are reported as failed, so
// that they are rescheduled.
func (a *Agent) Close() error {
	a.closeOnce.Do(func() {
		if a.cfg.StopTasksOnClose {
			a.allocs.shutdown((*runner.Runner).Shutdown) // heartbeats go on meanwhile, so that nothing is taken for lost
		}
		a.stopLoops()
		a.loops.Wait()
		a.reporter.flushOnce()
		a.allocs.shutdown((*runner.Runner).Leave)
		a.closeErr = a.release()
	})
	return a.closeErr
}

// release closes the drivers that the agent made, and gives up the data folder.
func (a *Agent) release() (err error) {
	for _, owned := range a.owned {
		err = errors.Join(err, owned.Close())
	}
	return errors.Join(err, a.home.close())
}
