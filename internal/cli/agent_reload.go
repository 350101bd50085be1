package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/internal/daemon"
)

// catchHangups has SIGHUP ask for a reload. It is called before the agent starts, which the signal would end.
func (c *agentCommand) catchHangups() (stop func()) {
	c.hangups = make(chan os.Signal, 1)
	signal.Notify(c.hangups, syscall.SIGHUP)
	return func() { signal.Stop(c.hangups) }
}

// reload applies the log level and the certificates. Bad certificates do not hold the level back.
func (c *agentCommand) reload(d *daemon.Daemon) {
	config, _, err := agentconfig.Load(c.sources)
	if err != nil {
		c.logger.Error("cannot reload the configuration; keeping the old one", "error", err)
		return
	}
	c.logger.SetLevel(config.LogLevel)
	if err := d.ReloadTLS(config.TLS); err != nil {
		c.logger.Error("cannot reload the certificates; keeping the old ones", "error", err)
	}
	c.logger.Info("reloaded the log level; for settings other than it and the certificates, restart the agent", "log_level", config.LogLevel.String())
}
