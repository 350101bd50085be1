//go:build linux

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/structs"
)

// patience bounds each wait for what must happen. It is far more than any takes.
const patience = 90 * time.Second

// A node that is silent for their sum is down. They are shorter than the defaults, so that long faults outlast them.
const heartbeatTTL, heartbeatGrace = 4 * time.Second, 10 * time.Second

const commonConfig = `
name      = %q
bind_addr = "127.0.0.1"
ports {
  http = 0
  rpc  = 0
}
`

const serverConfig = `
advertise { rpc = %q }
server {
  enabled             = true
  bootstrap_expect    = %d
  raft_snapshot_bytes = 16384
  min_heartbeat_ttl   = %q
  heartbeat_grace     = %q
  server_join { retry_join = %s }
}
`

const nodeConfig = `
client {
  enabled           = true
  servers           = [%q]
  cpu_total_compute = 100000
  memory_total_mb   = 100000
  options { "driver.allowlist" = "raw_exec" }
}
plugin "raw_exec" {
  config { enabled = true }
}
`

// cluster is real servers and nodes, and the network between them.
type cluster struct {
	t              *testing.T
	ctx            context.Context
	folder         string
	servers, nodes []*agent
	network        *network
	admin          *client.Client
	http           *http.Client
}

func startCluster(t *testing.T, servers, nodes int) *cluster {
	folder, err := os.MkdirTemp("", "drover-faults-")
	must.NoError(t, err)
	c := &cluster{t: t, ctx: t.Context(), folder: folder, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}}}
	c.servers, c.nodes = c.newAgents("server", servers), c.newAgents("node", nodes)
	c.network = &network{ctx: c.ctx, agents: slices.Concat(c.servers, c.nodes), changed: make(chan struct{})}
	t.Cleanup(c.close)
	for _, s := range c.servers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must.NoError(t, err)
		s.address = listener.Addr().String()
		go c.network.relay(listener, s)
	}
	c.configure()
	inParallel(c.network.agents, (*agent).start)
	c.admin = c.newClient()
	c.awaitHealth()
	c.awaitNodes()
	return c
}

func (c *cluster) newAgents(role string, count int) (agents []*agent) {
	for i := range count {
		name := fmt.Sprintf("%s-%d", role, i)
		agents = append(agents, &agent{name: name, folder: filepath.Join(c.folder, name), complain: c.t.Errorf})
	}
	return agents
}

func (c *cluster) configure() {
	write := func(a *agent, config string) {
		must.NoError(c.t, os.Mkdir(a.folder, 0o755))
		must.NoError(c.t, os.WriteFile(a.path("agent.hcl"), []byte(fmt.Sprintf(commonConfig, a.name)+config), 0o600))
	}
	all, _ := json.Marshal(c.addresses())
	for _, s := range c.servers {
		write(s, fmt.Sprintf(serverConfig, s.address, len(c.servers), heartbeatTTL, heartbeatGrace, all))
	}
	for i, node := range c.nodes {
		write(node, fmt.Sprintf(nodeConfig, c.servers[i%len(c.servers)].address)) // It must learn of the others.
	}
}

func (c *cluster) addresses() (addresses []string) {
	for _, s := range c.servers {
		addresses = append(addresses, s.address)
	}
	return addresses
}

func (c *cluster) newClient() *client.Client {
	made := client.New(client.Config{Servers: c.addresses()})
	c.t.Cleanup(func() { _ = made.Close() })
	return made
}

// close needs no care for tasks, each of which ends by itself within a second.
func (c *cluster) close() {
	inParallel(c.network.agents, func(a *agent) { a.end(syscall.SIGKILL) })
	c.http.CloseIdleConnections()
	if c.t.Failed() || *keep {
		c.t.Logf("the logs and data are kept in %s", c.folder)
		return
	}
	must.NoError(c.t, retry(func() error { return os.RemoveAll(c.folder) }))
}

func inParallel[T any](all []T, do func(T)) {
	var doing sync.WaitGroup
	for _, each := range all {
		doing.Go(func() { do(each) })
	}
	doing.Wait()
}

// retry returns the last error, if there is still one when patience has run out.
func retry(try func() error) error {
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if err := try(); err == nil || time.Since(began) > patience {
			return err
		}
	}
}

// eventually ends the test unless an attempt succeeds in time.
func (c *cluster) eventually(what string, try func(context.Context) error) {
	c.t.Helper()
	err := retry(func() error {
		ctx, cancel := context.WithTimeout(c.ctx, patience/3)
		defer cancel()
		return try(ctx)
	})
	must.NoError(c.t, err, must.Sprintf("waiting until %s", what))
}

// get reads from one server's HTTP API.
func (c *cluster) get(ctx context.Context, server *agent, path string) ([]byte, error) {
	status, body, err := c.request(ctx, server, http.MethodGet, path, "")
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("%s answers %s with %d: %s", server, path, status, body)
	}
	return body, err
}

func (c *cluster) request(ctx context.Context, server *agent, method, path, body string) (status int, reply []byte, _ error) {
	p, err := server.listening()
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, p.url+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

// awaitHealth returns once each server answers a read that is not stale, so that it has caught up with a leader.
func (c *cluster) awaitHealth() {
	c.t.Helper()
	for _, s := range c.servers {
		c.eventually(s.name+" has caught up", func(ctx context.Context) error {
			_, err := c.get(ctx, s, "/v1/namespaces")
			return err
		})
	}
}

// awaitNodes returns them once all are ready.
func (c *cluster) awaitNodes() (nodes []*structs.Node) {
	c.t.Helper()
	c.eventually("the nodes are ready", func(ctx context.Context) (err error) {
		if nodes, _, err = c.admin.Nodes(ctx, structs.Wait{}); err != nil {
			return err
		}
		if len(nodes) != len(c.nodes) || slices.ContainsFunc(nodes, func(n *structs.Node) bool { return n.Status != structs.NodeReady }) {
			return fmt.Errorf("%d have registered, and not all %d are ready", len(nodes), len(c.nodes))
		}
		return nil
	})
	return nodes
}

// ranked returns the servers, with the leader first.
func (c *cluster) ranked() []*agent {
	c.t.Helper()
	var first int
	c.eventually("a server leads", func(ctx context.Context) error {
		known, err := c.admin.Members(ctx, structs.ReadOptions{})
		for _, m := range known.Members {
			if m.Leader {
				first = slices.Index(c.addresses(), m.Address)
			}
		}
		return err
	})
	return slices.Concat(c.servers[first:], c.servers[:first])
}

// countInLogs returns how often the servers have logged a text.
func (c *cluster) countInLogs(text string) (count int) {
	for _, s := range c.servers {
		log, err := os.ReadFile(s.path("log"))
		must.NoError(c.t, err)
		count += strings.Count(string(log), text)
	}
	return count
}
