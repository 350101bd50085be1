package cli

import (
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/internal/cli/output"
)

// startLog has a log in JSON take the command's own warnings and errors too, so
// that every line of standard error is JSON. With -json, it takes the account for people as well.
func (c *agentCommand) startLog(config *agentconfig.Config) {
	options := hclog.LoggerOptions{Output: c.err, Level: config.LogLevel, JSONFormat: config.LogJSON || c.asJSON, IncludeLocation: config.LogLocation}
	c.logger = hclog.New(&options)
	if !options.JSONFormat {
		return
	}
	options.Level, options.IncludeLocation = hclog.Info, false // As text, they are printed at any level.
	own := hclog.New(&options)
	if c.err = output.New(remarks{own}); c.asJSON {
		c.forProgram, c.out = c.out, output.New(account{own})
	}
}

// account logs each line that is printed for people.
type account struct{ logger hclog.Logger }

func (a account) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" {
			a.logger.Info(line)
		}
	}
	return len(text), nil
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
