package cli

import (
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/internal/cli/output"
)

// startLog has a log in JSON take the command's own warnings and errors too, so
// that every line of standard error is JSON.
func (c *agentCommand) startLog(config *agentconfig.Config) {
	options := hclog.LoggerOptions{Output: c.err, Level: config.LogLevel, JSONFormat: config.LogJSON, IncludeLocation: config.LogLocation}
	c.logger = hclog.New(&options)
	if config.LogJSON {
		options.Level, options.IncludeLocation = hclog.Warn, false // As text, they are printed at any level.
		c.err = output.New(remarks{hclog.New(&options)})
	}
}

// remarks logs what [app.warn] and [app.printError] print.
type remarks struct{ logger hclog.Logger }

func (r remarks) Write(text []byte) (int, error) {
	if warning, ok := strings.CutPrefix(strings.TrimSpace(string(text)), "Warning: "); ok {
		r.logger.Warn(warning)
	} else {
		r.logger.Error(strings.TrimPrefix(warning, "Error: "))
	}
	return len(text), nil
}
