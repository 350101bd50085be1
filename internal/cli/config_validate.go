package cli

import (
	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/internal/daemon"
)

func (a *app) configValidate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "validate [flags] PATH...", Short: "Check an agent's configuration, and start nothing",
		Long: `Check configuration files, or directories of them, and the certificates that they name, as an agent does
when it starts. Give all that the agent is given, flags included. No port or data directory is opened.`,
		Example: "  drover config validate /etc/drover.d\n  drover config validate -server -data-dir /var/lib/drover common.hcl",
	}
	var sources agentconfig.Sources
	addAgentFlags(cmd.Flags(), &sources)
	a.receiptFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if sources.Paths = append(sources.Paths, paths...); len(sources.Paths) == 0 {
			return takes(1, 1)(cmd, nil)
		}
		config, warnings, err := agentconfig.Load(sources)
		if a.warn(warnings...); err != nil {
			return err
		}
		if err := daemon.Check(config, hclog.New(&hclog.LoggerOptions{Output: a.err, Level: hclog.Warn, DisableTime: true})); err != nil {
			return err
		}
		a.out.Linef("The configuration is valid")
		return nil
	}
	return cmd
}
