package cli

import (
	"cmp"
	"strings"

	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/daemon"
	"github.com/drover-sched/drover/internal/version"
)

// banner is what an agent says of itself once it is up.
type banner struct {
	Version string
	HTTP    string
	UI      string   `json:",omitempty"`
	RPC     string   `json:",omitempty"` // of a server
	Servers []string `json:",omitempty"` // of an agent that is none
	NodeID  string   `json:",omitempty"`
	Drivers []string `json:",omitempty"`
	DataDir string   `json:",omitempty"`
}

func bannerOf(config *agentconfig.Config, d *daemon.Daemon) banner {
	b := banner{Version: version.Current().Version, HTTP: d.URL(), Servers: config.Servers, DataDir: config.DataDir}
	if d.Server != nil {
		b.RPC, b.Servers = d.Server.RPCAddr(), nil
		if !config.API.NoUI {
			b.UI = d.URL() + "/ui"
		}
	}
	if d.Node != nil {
		b.NodeID, b.Drivers = d.Node.NodeID(), d.Node.Drivers()
	}
	return b
}

// printBanner prints it for people, unless there is somewhere to print it as JSON.
func (c *agentCommand) printBanner(config *agentconfig.Config, d *daemon.Daemon) {
	b := bannerOf(config, d)
	if c.forProgram != nil {
		_ = c.forProgram.JSONLine(b) // as for any other line, an agent runs on though nobody reads
	} else {
		c.out.Linef("Drover v%s is running. Stop it with Ctrl-C.", b.Version)
		c.out.Table(b.table(config.TLS))
	}
	if b.NodeID != "" && len(b.Drivers) == 0 {
		c.warn(`this node can run no tasks: start Docker or Podman, run as root for exec, or configure plugin "raw_exec" { config { enabled = true } }`)
	}
}

func (b banner) table(tls agentconfig.TLSConfig) *output.Table {
	fields := &output.Table{}
	fields.Field("  HTTP", b.HTTP)
	fields.Field("  Web UI", b.UI)
	fields.Field("  RPC", b.RPC)
	fields.Field("  Server", strings.Join(b.Servers, ", "))
	fields.Field("  TLS", describeTLS(tls))
	if b.NodeID != "" {
		fields.Field("  Node", b.NodeID)
		fields.Field("  Drivers", cmp.Or(strings.Join(b.Drivers, ", "), "none"))
	}
	fields.Field("  Data", cmp.Or(b.DataDir, "not kept"))
	return fields
}

// describeTLS returns "" if there is none.
func describeTLS(config agentconfig.TLSConfig) string {
	var uses []string
	if config.VerifyHTTPSClient {
		uses = append(uses, "mutual on HTTP")
	} else if config.HTTP {
		uses = append(uses, "on HTTP")
	}
	if config.RPC {
		uses = append(uses, "mutual on RPC")
	}
	return strings.Join(uses, ", ")
}
