// Package daemon runs what an agent's configuration asks for: a server, a node
// or both, behind the HTTP API.
package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/server"
)

// Process is what a daemon takes from the program that runs it.
type Process struct {
	Version string
	Env     []string // for tasks to inherit
	Logger  hclog.Logger
}

// Daemon is a running agent.
type Daemon struct {
	Server *server.Server // nil on a client
	Node   *agent.Agent   // nil on a server

	config   agentconfig.Config
	process  Process
	identity *mtls.Identity // nil without TLS
	listener net.Listener
	ended    chan error
	closers  []func() error // in the order of starting
}

// Start returns once the agent answers requests. If it fails, it leaves nothing running.
func Start(config *agentconfig.Config, process Process) (*Daemon, error) {
	d := &Daemon{config: *config, process: process, ended: make(chan error, 1)}
	hostname, _ := os.Hostname() // the node reports it if it has no name
	d.config.Node.Name = cmp.Or(d.config.Node.Name, hostname)
	// Certificates and the port come first, so that their faults are found before any data is touched.
	for _, step := range []func() error{d.loadIdentity, d.listen, d.startServer, d.startNode, d.serveHTTP} {
		if err := step(); err != nil {
			return nil, errors.Join(err, d.Close())
		}
	}
	return d, nil
}

// Check finds the faults that Start would before it opens a port or any data, and logs the same warnings.
func Check(config *agentconfig.Config, logger hclog.Logger) error {
	d := &Daemon{config: *config, process: Process{Logger: logger}}
	return errors.Join(d.loadIdentity(), d.Close())
}

func (d *Daemon) startServer() (err error) {
	if !d.config.ServerEnabled {
		return nil
	}
	config := d.config.Server
	config.DataDir = d.folder("server")
	config.RPCAddr = d.config.ListenAddr(d.config.RPC)
	config.Region, config.TLS = d.config.Node.Region, d.rpcIdentity()
	config.Logger = d.process.Logger.Named("server")
	config.Cluster.Name, config.Cluster.Datacenter, config.Cluster.Version = d.config.Node.Name, d.config.Node.Datacenter, d.process.Version
	if config.Cluster.Advertise, err = d.advertisedRPC(); err != nil {
		return err
	}
	if d.Server, err = server.New(config); err != nil {
		return adviseOnPort(err, "rpc")
	}
	d.closers = append(d.closers, d.Server.Close)
	return nil
}

// advertisedRPC returns "" if others reach the server where it listens.
func (d *Daemon) advertisedRPC() (string, error) {
	rpc := d.config.RPC
	host, _ := netip.ParseAddr(cmp.Or(rpc.Host, d.config.BindAddr))
	if rpc.Advertise == "" && (!host.IsUnspecified() || rpc.Port == 0) {
		return "", nil
	}
	return advertised("rpc", rpc.Advertise, rpc.Port)
}

func (d *Daemon) startNode() (err error) {
	if !d.config.NodeEnabled {
		return nil
	}
	config := d.config.Node
	config.Server = d.nodeServer()
	config.DataDir = d.folder("client")
	config.Version, config.Env = d.process.Version, d.process.Env
	config.Logger = d.process.Logger.Named("client")
	config.Docker, config.Podman = d.withDockerHost(config.Docker), d.withDockerHost(config.Podman)
	if config.HTTPAddr, err = d.advertisedAddr(); err != nil {
		return err
	}
	config.IP = cmp.Or(config.IP, ipOf(config.HTTPAddr))
	if d.config.TLS.HTTP { // Nomad's client would send its token there in the clear. With no address, it asks a server.
		config.HTTPAddr = ""
	}
	if d.Node, err = agent.Start(config); err != nil {
		return fmt.Errorf("cannot start the client: %w", err)
	}
	d.closers = append(d.closers, d.Node.Close)
	return nil
}

// withDockerHost lets DOCKER_HOST name the engine, if the configuration does not.
func (d *Daemon) withDockerHost(given *agent.DockerConfig) *agent.DockerConfig {
	if given == nil {
		return nil
	}
	config := *given
	for _, variable := range slices.Backward(d.process.Env) {
		if host, ok := strings.CutPrefix(variable, "DOCKER_HOST="); ok {
			config.Endpoint = cmp.Or(config.Endpoint, host)
		}
	}
	return &config
}

func (d *Daemon) nodeServer() agent.Server {
	if d.Server != nil {
		return d.Server
	}
	remote := client.New(client.Config{Servers: d.config.Servers, Token: d.config.ACL.NodeToken, TLS: d.rpcIdentity()})
	d.closers = append(d.closers, remote.Close)
	return remote
}

// folder returns a role's part of the data folder, or "" if there is none.
func (d *Daemon) folder(role string) string {
	if d.config.DataDir == "" {
		return ""
	}
	return filepath.Join(d.config.DataDir, role)
}

// Ended delivers the error, should the agent become unable to serve, or nil once its server has left the cluster.
func (d *Daemon) Ended() <-chan error { return d.ended }

func (d *Daemon) end(cause error) {
	select {
	case d.ended <- cause:
	default:
	}
}

// Close stops the HTTP API, the node and the server, in that order.
func (d *Daemon) Close() error {
	var err error
	for _, closePart := range slices.Backward(d.closers) {
		err = errors.Join(err, closePart())
	}
	d.closers = nil
	return err
}
