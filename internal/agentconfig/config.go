// Package agentconfig reads Nomad's agent configuration, from HCL or JSON files
// and from flags, into what a drover agent needs to start.
package agentconfig

import (
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/internal/hostport"
	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// Config describes an agent. Whoever starts it fills in the addresses, folders
// and loggers of Server and Node from the other fields.
type Config struct {
	DataDir string // empty means that nothing outlasts the agent

	LogLevel    hclog.Level
	LogJSON     bool
	LogLocation bool

	BindAddr       string
	HTTP, RPC      Endpoint
	InsecureListen bool
	TLS            TLSConfig
	ACL            ACLConfig
	API            httpapi.Options

	ServerEnabled bool
	Server        server.Config
	// These have a server leave its cluster, and not just stop, on SIGINT or SIGTERM.
	LeaveOnInterrupt, LeaveOnTerminate bool

	NodeEnabled bool
	Node        agent.Config // its name, region and datacenter are the agent's
	Servers     []string     // where a node without a server of its own finds one
}

// Endpoint is where one protocol is served.
type Endpoint struct {
	Host      string // empty means BindAddr
	Port      int    // 0 means any that is free
	Advertise string // how others reach it, with or without a port
}

// Sources are the places that a configuration comes from, weakest first.
type Sources struct {
	Dev   bool     // start from a server and a node that keep nothing
	Paths []string // files, and folders of them
	Flags []Flag
}

// Flag is a command-line flag that stands for a key of the configuration.
type Flag struct {
	Name  string   // without its dash
	Key   []string // outermost block first
	Value string
}

// Load returns the configuration and warnings about it. The error lists every
// fault, each with its file and line. With one, the configuration is good only
// for saying how to log it.
func Load(sources Sources) (*Config, []string, error) {
	l := &loader{config: defaults(sources.Dev), barred: map[string]bool{}}
	schema := l.schema()
	for _, path := range sources.Paths {
		roots, err := readPath(path)
		l.fail(err)
		for _, root := range roots {
			l.fail(schema(root))
		}
	}
	for _, flag := range sources.Flags {
		l.fail(schema(flagEntry(flag)))
	}
	l.chooseDrivers()
	l.config.Node.ReservedPorts = append(l.config.Node.ReservedPorts, l.networkPorts...)
	if len(l.faults) == 0 {
		l.checkRoles(sources.Dev)
		l.checkCluster()
		l.checkTLS()
		l.checkACL()
		l.checkListeners()
	}
	return l.config, l.warnings, errors.Join(l.faults...)
}

func defaults(dev bool) *Config {
	return &Config{
		LogLevel:      hclog.Info,
		BindAddr:      "127.0.0.1",
		HTTP:          Endpoint{Port: hostport.HTTP},
		RPC:           Endpoint{Port: hostport.RPC},
		ServerEnabled: dev,
		NodeEnabled:   dev,
		Node: agent.Config{
			Region: "global", Datacenter: "dc1", StopTasksOnClose: dev,
			EnableRawExec: dev, Exec: &agent.ExecConfig{}, Docker: &agent.DockerConfig{}, Podman: &agent.DockerConfig{},
		},
	}
}

// loader gathers a configuration, and all that is wrong with it.
type loader struct {
	config   *Config
	warnings []string
	faults   []error

	barred       map[string]bool     // drivers, by a list of them
	networkPorts []structs.PortRange // reserved by host networks
}

func (l *loader) fail(err error) {
	if err != nil {
		l.faults = append(l.faults, err)
	}
}

func (l *loader) warnf(e *entry, format string, args ...any) {
	l.warnings = append(l.warnings, e.faultf(format, args...).Error())
}

func (l *loader) checkRoles(dev bool) {
	c := l.config
	switch {
	case !c.ServerEnabled && !c.NodeEnabled:
		l.fail(errors.New("the agent has nothing to do: give -dev to try drover, or -server, -client or both"))
	case c.DataDir == "" && !dev:
		l.fail(errors.New("the agent needs a directory for its data: give -data-dir or set data_dir, or give -dev to keep nothing"))
	case !c.ServerEnabled && len(c.Servers) == 0:
		l.fail(fmt.Errorf("the client needs a server: give -servers HOST:%d or set client.servers", hostport.RPC))
	}
}
