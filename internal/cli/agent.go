package cli

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/daemon"
	"github.com/drover-sched/drover/internal/version"
)

type agentCommand struct {
	*app
	sources agentconfig.Sources
	inputs  *jobInputs
	logger  hclog.Logger
	hangups chan os.Signal // nil with -dev

	asJSON     bool
	forProgram *output.Printer // standard output, with -json
}

func (a *app) agent() *cobra.Command {
	c := &agentCommand{app: a}
	cmd := &cobra.Command{
		Use: "agent [flags] [JOBFILE...]", Short: "Run a server, a client or both",
		Long: `Run a server, a client or both, until interrupted. Flags override configuration files.
SIGHUP reloads the certificates and the log level.

With -dev, it also runs the job files that it is given, and says where they answer.`,
		Example: "  drover agent -dev examples/hello.nomad.hcl\n" +
			"  drover agent -server -data-dir /var/lib/drover\n" +
			"  drover agent -config /etc/drover.d",
		RunE: func(cmd *cobra.Command, paths []string) error { return c.run(cmd.Context(), paths) },
	}
	addAgentFlags(cmd.Flags(), &c.sources)
	c.inputs = addVariableFlags(cmd)
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print the agent's addresses as a line of JSON once it is up, and log all else in JSON")
	return cmd
}

func (c *agentCommand) run(ctx context.Context, jobPaths []string) error {
	if len(jobPaths) > 0 && !c.sources.Dev {
		return usagef("unexpected argument %q: job files need -dev, and a configuration file needs -config", jobPaths[0])
	}
	config, warnings, err := agentconfig.Load(c.sources)
	c.startLog(config)
	c.warn(warnings...)
	if err != nil {
		return err
	}
	if len(jobPaths) > 0 && config.ACL.Enabled {
		return usagef("with access control on, job files need a token: start the agent without them, and run `drover acl bootstrap`")
	}
	jobs, err := c.loadJobs(jobPaths)
	if err != nil {
		return err
	}
	if c.sources.Dev {
		var stop func()
		ctx, stop = outliveTerminal(ctx)
		defer stop()
	} else {
		defer c.catchHangups()()
		defer outlivePipes()()
	}
	if config.ServerEnabled {
		defer paceCollector(c.process.Env)()
	}
	d, err := daemon.Start(config, daemon.Process{Version: version.Current().Version, Env: c.process.Env, Logger: c.logger})
	if err != nil {
		return err
	}
	c.printBanner(config, d)
	if err = c.serve(ctx, d, jobs); d.Server != nil && leavesOn(config, context.Cause(ctx)) {
		c.out.Linef("Leaving the cluster")
		err = errors.Join(err, d.Server.Leave(context.WithoutCancel(ctx)))
	}
	c.out.Linef("Shutting down")
	if config.NodeEnabled && !config.Node.StopTasksOnClose {
		c.out.Linef("Tasks keep running, for the next agent on this data directory to take over. To stop them, drain the node first.")
	}
	return errors.Join(err, d.Close())
}

// leavesOn reports whether the signal that ended a context has the server leave its cluster.
func leavesOn(config *agentconfig.Config, cause error) bool {
	names := func(s os.Signal) bool { return cause != nil && strings.HasPrefix(cause.Error(), s.String()) } // It comes in no other form.
	return config.LeaveOnInterrupt && names(os.Interrupt) || config.LeaveOnTerminate && names(syscall.SIGTERM)
}

// serve runs the jobs, and returns when it is time to shut down.
func (c *agentCommand) serve(ctx context.Context, d *daemon.Daemon, jobs []*jobFile) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	s, err := c.connect(ctx, connection.Target{Address: d.URL(), TLS: d.LoopbackTLS()})
	if err != nil {
		return err
	}
	defer s.client.Close()
	running.Go(func() { s.runDevJobs(jobs) })
	for {
		select {
		case <-c.hangups:
			c.reload(d)
		case <-ctx.Done():
			return nil
		case err := <-d.Ended():
			return err
		}
	}
}
