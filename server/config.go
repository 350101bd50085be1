package server

import (
	"cmp"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/replica"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// Config describes a server. The zero value is one that is the whole cluster, keeps
// its state in memory, listens on nothing and logs nothing.
type Config struct {
	// DataDir is where the state is kept. A write is acknowledged only once it
	// is fsynced there. Empty means memory, for tests and trials. The
	// keys to the variables are in its keyring.json, and in no log or snapshot.
	DataDir string
	// RPCAddr is the TCP address to serve RPC and raft on, such as "127.0.0.1:4647".
	// Port 0 picks a free one: see [Server.RPCAddr]. Empty serves only this process.
	RPCAddr string
	// TLS, if given, is demanded of every connection. Its certificate must be a server's.
	TLS *mtls.Identity
	// Region is the cluster's name in job files. The default is "global".
	Region string
	// Logger receives the server's log. Nil discards it.
	Logger hclog.Logger
	// Cluster says how it finds and works with other servers.
	Cluster ClusterConfig
	// ACL turns on access control, for callers over RPC and HTTP.
	ACL ACLConfig
	// Limits bounds what callers can make the server hold.
	Limits Limits

	// MinHeartbeatTTL is the least time within which a node is told to send its
	// next heartbeat. The default is 10 seconds.
	MinHeartbeatTTL time.Duration
	// HeartbeatGrace is how late one may be before the node is down. The default is 10 seconds.
	HeartbeatGrace time.Duration
	// MaxHeartbeatsPerSecond lengthens the TTL in a large cluster. The default is 1,000.
	MaxHeartbeatsPerSecond float64

	// JobVersions is how many versions of each job are kept. The default is 6.
	JobVersions int
	// GC says how long what has ended is kept.
	GC structs.GCConfig
	// SchedulerConfig, if given, is applied to a cluster in which none has been set.
	SchedulerConfig *structs.SchedulerConfig
	// Plugins add to the rules of placement. Give every server of a cluster the same.
	Plugins []scheduler.Plugin

	// SnapshotBytes is how much log is written between snapshots, which bounds
	// the time that a restart takes. The default is about the size of the state,
	// and at least 64 MiB.
	SnapshotBytes int
}

// ClusterConfig is a server's place among others. With its zero value a new server
// founds a cluster alone, which others may join later.
type ClusterConfig struct {
	// BootstrapExpect is how many new servers must have found each other before they
	// found a cluster. 0 with Join means that the server only ever joins one. It
	// has no effect once the server belongs to a cluster.
	BootstrapExpect int
	// Join is the RPC addresses of other servers, which are tried whenever this
	// one has no leader. Its own may be among them, and a name may stand for several.
	Join []string
	// JoinToken, if given, is a secret that each server must have.
	JoinToken string
	// Advertise is the address at which others reach RPCAddr. The default is the one listened on.
	Advertise string

	// Name, Datacenter and Version describe the server in lists of members. The default Name is the host's.
	Name, Datacenter, Version string

	// ElectionTimeout is the least silence after which a leader is replaced. The
	// default is 400 ms; raise it for a slow network or disk.
	ElectionTimeout time.Duration
	// Autopilot says when new servers get a vote, and when dead ones are removed.
	Autopilot structs.AutopilotConfig
}

// maxServers is far more than is wise, as every write waits for most of them.
const maxServers = 9

func (c *Config) setDefaults() {
	c.Region = cmp.Or(c.Region, "global")
	if c.Logger == nil {
		c.Logger = hclog.NewNullLogger()
	}
	if c.Cluster.Name == "" {
		c.Cluster.Name, _ = os.Hostname() // Without one it goes by its ID.
	}
	c.Cluster.Join, c.Plugins = slices.Clone(c.Cluster.Join), slices.Clone(c.Plugins)
}

func (c *Config) validate() error {
	if c.MinHeartbeatTTL < 0 || c.HeartbeatGrace < 0 || c.MaxHeartbeatsPerSecond < 0 || c.JobVersions < 0 || c.SnapshotBytes < 0 {
		return structs.ErrInvalid.Withf("a server's heartbeat, version and snapshot settings must not be negative")
	}
	if min(c.GC.JobAge, c.GC.EvalAge, c.GC.DeploymentAge, c.GC.NodeAge, c.GC.Interval) < 0 {
		return structs.ErrInvalid.Withf("a server's garbage collection settings must not be negative")
	}
	if c.TLS != nil && c.TLS.Role() != mtls.RoleServer {
		return structs.ErrInvalid.Withf("a server's certificate must have the name %s", mtls.RoleServer.Name(c.Region))
	}
	if c.SchedulerConfig != nil {
		given := *c.SchedulerConfig
		given.Algorithm = cmp.Or(given.Algorithm, structs.AlgorithmBinpack)
		if err := given.Validate(); err != nil {
			return err
		}
	}
	return cmp.Or(c.Cluster.validate(c.RPCAddr), c.ACL.validate(), c.Limits.validate(), scheduler.ValidatePlugins(c.Plugins))
}

func (c *ClusterConfig) validate(rpcAddr string) error {
	pilot, hasPeers := c.Autopilot, c.BootstrapExpect > 1 || len(c.Join) > 0
	switch {
	case c.BootstrapExpect < 0 || c.BootstrapExpect > maxServers:
		return structs.ErrInvalid.Withf("a cluster starts with 1 to %d servers, not %d", maxServers, c.BootstrapExpect)
	case c.ElectionTimeout != 0 && c.ElectionTimeout < 20*time.Millisecond:
		return structs.ErrInvalid.Withf("the election timeout must be at least 20 ms")
	case min(pilot.DeadAfter, pilot.LastContactThreshold, pilot.StabilizationTime) < 0 || min(pilot.MinQuorum, pilot.MaxTrailingLogs) < 0:
		return structs.ErrInvalid.Withf("a server's autopilot settings must not be negative")
	case rpcAddr == "" && (hasPeers || c.Advertise != ""):
		return structs.ErrInvalid.Withf("a server with peers needs an RPC address")
	case hasPeers && isWildcard(cmp.Or(c.Advertise, rpcAddr)):
		return structs.ErrInvalid.Withf("other servers cannot reach this one at %q; say which address to advertise", cmp.Or(c.Advertise, rpcAddr))
	case c.Advertise != "":
		return cmp.Or(checkAddresses([]string{c.Advertise}), checkAddresses(c.Join))
	}
	return checkAddresses(c.Join)
}

func isWildcard(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(host)
	return host == "" || ip.IsUnspecified()
}

func checkAddresses(addresses []string) error {
	for _, address := range addresses {
		if host, port, _ := net.SplitHostPort(address); host == "" || port == "" {
			return structs.ErrInvalid.Withf("%.80q is not a server's address, such as 10.0.0.1:4647", address)
		}
	}
	return nil
}

func (c *Config) forReplica(listensOn string) replica.Config {
	peers := c.Cluster
	return replica.Config{
		DataDir: c.DataDir, Address: cmp.Or(peers.Advertise, listensOn), Logger: c.Logger, TLS: c.TLS,
		Name: peers.Name, Region: c.Region, Datacenter: peers.Datacenter, Version: peers.Version,
		Expect: peers.BootstrapExpect, Join: peers.Join, JoinToken: peers.JoinToken, DemandProof: c.ACL.Enabled,
		ElectionTimeout: peers.ElectionTimeout, Autopilot: peers.Autopilot, SnapshotBytes: c.SnapshotBytes,
	}
}

// ACLConfig describes access control. Each server of a cluster needs the same.
// Callers in the server's own process are trusted, and need no token.
type ACLConfig struct {
	// Enabled demands a token of callers over RPC and HTTP. [Server.BootstrapACL] makes the first.
	Enabled bool
	// MinTokenTTL and MaxTokenTTL bound the life of a token that expires. The defaults are a minute and 24 hours.
	MinTokenTTL, MaxTokenTTL time.Duration
}

func (c ACLConfig) lives() engine.TokenLives {
	return engine.TokenLives{Min: cmp.Or(c.MinTokenTTL, time.Minute), Max: cmp.Or(c.MaxTokenTTL, 24*time.Hour)}
}

func (c ACLConfig) validate() error {
	if lives := c.lives(); lives.Min < 0 || lives.Max < lives.Min {
		return structs.ErrInvalid.Withf("tokens cannot last at least %s and at most %s", lives.Min, lives.Max)
	}
	return nil
}
