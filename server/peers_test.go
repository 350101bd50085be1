package server_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// cluster is real servers, which reach each other through relays that a test can cut.
type cluster struct {
	t       *testing.T
	servers []*member

	mu       sync.Mutex
	isolated map[string]bool // by ID
	links    map[*link]bool
}

type member struct {
	*rig
	relay net.Listener
}

// link is one relayed connection.
type link struct {
	to      *member
	opening []byte // has the ID of a server that dialled
	ends    [2]net.Conn
}

// startCluster returns once the servers have a leader. Each is told only of the first.
func startCluster(t *testing.T, size int, tune ...func(*server.Config)) *cluster {
	t.Parallel()
	c := &cluster{t: t, isolated: map[string]bool{}, links: map[*link]bool{}}
	for range size {
		c.add(append(tune, func(config *server.Config) { config.Cluster.BootstrapExpect = size })...)
	}
	c.leader()
	return c
}

func (c *cluster) add(tune ...func(*server.Config)) *member {
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	must.NoError(c.t, err)
	c.t.Cleanup(func() { _ = relay.Close() })
	config := server.Config{DataDir: c.t.TempDir(), RPCAddr: "127.0.0.1:0", Cluster: server.ClusterConfig{
		Name: fmt.Sprint("s", len(c.servers)), Advertise: relay.Addr().String(),
		Autopilot: structs.AutopilotConfig{StabilizationTime: time.Millisecond, LastContactThreshold: time.Second},
	}}
	if len(c.servers) > 0 {
		config.Cluster.Join = []string{c.servers[0].address()}
	}
	for _, change := range tune {
		change(&config)
	}
	m := &member{start(c.t, config), relay}
	c.servers = append(c.servers, m)
	go func() {
		for conn, err := relay.Accept(); err == nil; conn, err = relay.Accept() {
			go c.carry(conn, m)
		}
	}()
	return m
}

func (m *member) address() string { return m.relay.Addr().String() }

func (c *cluster) restart(m *member) {
	next := m.restart()
	c.mu.Lock()
	defer c.mu.Unlock()
	m.rig = next
}

func (c *cluster) carry(near net.Conn, to *member) {
	defer near.Close()
	c.mu.Lock()
	address, closed := to.RPCAddr(), to.closed.Load()
	c.mu.Unlock()
	if closed { // Its port may have gone to a server of another test, which would then join this cluster.
		return
	}
	far, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer far.Close()
	l := &link{to: to, ends: [2]net.Conn{near, far}}
	go func() {
		defer near.Close()
		_, _ = io.Copy(near, far)
	}()
	for buffer := make([]byte, 32<<10); err == nil; {
		var n int
		if n, err = near.Read(buffer); err == nil && c.allows(l, buffer[:n]) {
			_, err = far.Write(buffer[:n])
		}
	}
}

func (c *cluster) allows(l *link, data []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.links[l] = true; len(l.opening) < 100 {
		l.opening = append(l.opening, data...)
	}
	return !c.severs(l)
}

// severs holds c.mu.
func (c *cluster) severs(l *link) bool {
	for id := range c.isolated {
		if l.to.ID() == id || bytes.Contains(l.opening, []byte(id)) {
			return true
		}
	}
	return false
}

// isolate drops, without a word, all that a server sends to the others and they to it.
func (c *cluster) isolate(m *member) (heal func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isolated[m.ID()] = true
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for l := range c.links {
			if c.severs(l) {
				_, _ = l.ends[0].Close(), l.ends[1].Close()
			}
		}
		delete(c.isolated, m.ID())
	}
}

func (c *cluster) until(holds func() bool) {
	c.t.Helper()
	must.Wait(c.t, wait.InitialSuccess(wait.BoolFunc(holds), wait.Timeout(time.Minute), wait.Gap(5*time.Millisecond)))
}

// leader waits for one of the servers, but for some, to lead.
func (c *cluster) leader(but ...*member) (leader *member) {
	c.t.Helper()
	c.until(func() bool {
		i := slices.IndexFunc(c.servers, func(m *member) bool { return m.Leads() && !slices.Contains(but, m) })
		if i >= 0 {
			leader = c.servers[i]
		}
		return i >= 0
	})
	return leader
}

// other returns the first server that is none of these.
func (c *cluster) other(than ...*member) *member {
	return c.servers[slices.IndexFunc(c.servers, func(m *member) bool { return !slices.Contains(than, m) })]
}

// untilVoters waits until a server knows of just these members, all with votes.
func (c *cluster) untilVoters(asked *member, voters ...*member) {
	c.t.Helper()
	c.until(func() bool {
		known, err := asked.Members(c.t.Context(), structs.ReadOptions{Stale: true})
		return err == nil && len(known.Members) == len(voters) && !slices.ContainsFunc(voters, func(m *member) bool {
			return !slices.ContainsFunc(known.Members, func(k structs.Member) bool { return k.ID == m.ID() && k.Voter })
		})
	})
}

// untilLevel waits until the servers have caught up by themselves, to the same state byte for byte.
func (c *cluster) untilLevel(servers ...*member) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	c.until(func() bool {
		states := map[string]bool{}
		for _, m := range servers {
			must.NoError(c.t, m.AwaitLeader(ctx))
			if !m.CaughtUpOnce() {
				return false
			}
			var saved bytes.Buffer
			must.NoError(c.t, m.state().Save(&saved))
			states[saved.String()] = true
		}
		return len(states) == 1
	})
}

func (r *rig) put(path, value string) error {
	_, err := r.PutVariable(r.t.Context(), structs.Variable{VariableInfo: structs.VariableInfo{VariableKey: structs.VariableKey{Path: path}},
		Items: map[string]string{"value": value}}, structs.WriteOptions{})
	return err
}

func (r *rig) get(path string, wait structs.Wait) (string, error) {
	variable, _, err := r.Variable(r.t.Context(), structs.VariableKey{Path: path}, wait)
	if err != nil {
		return "", err
	}
	return variable.Items["value"], nil
}

func (r *rig) mustHave(path, want string) {
	r.t.Helper()
	got, err := r.get(path, structs.Wait{})
	must.NoError(r.t, err)
	must.EqOp(r.t, want, got)
}
