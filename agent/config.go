package agent

import (
	"cmp"
	"maps"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/structs"
)

// Config describes a node. Only Server is required, but a node runs nothing
// until a driver is enabled.
type Config struct {
	// Server is the cluster to join. The agent does not close it.
	Server Server
	// DataDir holds the node's identity and its allocations' folders, and serves
	// one agent at a time. Empty means a temporary folder, drover-node-*, which Close
	// removes; a process that ends without Close leaves it behind.
	DataDir string
	// StopTasksOnClose is for a node that no later agent will take over. It is
	// implied by an empty DataDir.
	StopTasksOnClose bool

	Name       string            // empty means the host's name
	Region     string            // empty means "global"
	Datacenter string            // empty means "dc1"
	Pool       string            // empty means the default pool
	Class      string            // a label for constraints, as ${node.class}
	Meta       map[string]string // further labels, as ${meta.KEY}; operators may override them while the node runs
	HTTPAddr   string            // where the caller serves the HTTP API, if anywhere
	Version    string            // published as the attribute drover.version, unless empty

	// IP is the address that allocations' ports are on. Empty means 127.0.0.1.
	IP            string
	HostNetworks  map[string]string   // further IPs, by the names that ports give as their host_network
	DynamicPorts  structs.PortRange   // a zero bound means that of 20000 to 32000
	ReservedPorts []structs.PortRange // never given to allocations

	CPU         int                           // total MHz; 0 means as measured
	MemoryMB    int                           // total; 0 means as measured
	Reserved    structs.Size                  // the part of those totals that allocations may not use
	MaxAllocs   int                           // the most allocations at once; 0 means no limit
	HostVolumes map[string]structs.HostVolume // folders of the machine that jobs may mount, by name
	VolumesDir  string                        // for dynamic volumes and their snapshots; empty means "volumes" in DataDir
	// CustomResources is how much the node has of each countable thing, such as
	// licenses, that tasks ask for by name.
	CustomResources map[string]int

	// EnableRawExec lets whoever can submit a job run any program on this
	// machine, with the agent's privileges.
	EnableRawExec bool
	// Exec, unless nil, enables the exec driver, which needs root on Linux.
	Exec *ExecConfig
	// Docker and Podman, unless nil, enable their drivers, which work while the engine answers.
	Docker, Podman *DockerConfig
	// Drivers are the caller's own, by the names that tasks use. One replaces a
	// built-in driver of the same name.
	Drivers map[string]driver.Driver
	// DisableExec refuses operators' commands in tasks. Script checks still run.
	DisableExec bool
	// RequireACL makes [Agent.Admit] always have the servers judge a request. Without
	// it, the node does so only once it has learned that they have access control on.
	RequireACL bool

	// Env is what raw_exec tasks inherit, as NAME=value, less some well-known
	// credentials. Nil means nothing; [os.Environ] gives the agent's own.
	Env []string

	// Readiness judges new versions of groups with a fallback block. Nil means [Revision.Default].
	Readiness ReadinessChecker

	// Artifacts bounds what tasks download.
	Artifacts ArtifactLimits
	// Tidying says when finished allocations' folders are removed.
	Tidying Tidying
	// ReconcileEvery is how often the node compares all that it has with the
	// server's account, besides when it connects. 0 means 5 minutes.
	ReconcileEvery time.Duration

	Logger hclog.Logger // nil means no logging
}

// ArtifactLimits bounds each download. A zero field means its default.
type ArtifactLimits struct {
	MaxBytes         int64         // as downloaded; the default is 10 GiB
	MaxUnpackedBytes int64         // of the files that come out of an archive; 20 GiB
	MaxFiles         int           // in an archive, counting folders and links; 250,000
	Timeout          time.Duration // 30 minutes
}

func (c *Config) setDefaults() {
	if c.Name == "" {
		c.Name, _ = os.Hostname() // Without one the node goes by its ID.
	}
	c.Region = cmp.Or(c.Region, "global")
	c.IP = cmp.Or(c.IP, "127.0.0.1")
	c.StopTasksOnClose = c.StopTasksOnClose || c.DataDir == ""
	c.Env = slices.Clone(c.Env)
	c.Tidying = c.Tidying.orDefaults()
	c.ReconcileEvery = cmp.Or(c.ReconcileEvery, 5*time.Minute)
	if c.Logger == nil {
		c.Logger = hclog.NewNullLogger()
	}
}

// addresses lists the node's IPs, that of the default network first.
func (c *Config) addresses() []structs.NodeAddress {
	addresses := []structs.NodeAddress{{IP: cmp.Or(c.HostNetworks[structs.DefaultHostNetwork], c.IP)}}
	for _, name := range slices.Sorted(maps.Keys(c.HostNetworks)) {
		if name != structs.DefaultHostNetwork {
			addresses = append(addresses, structs.NodeAddress{Network: name, IP: c.HostNetworks[name]})
		}
	}
	return addresses
}

// validate checks only what the server cannot: it checks the rest when the node registers.
func (c *Config) validate() error {
	if c.Server == nil {
		return structs.ErrInvalid.Withf("agent: Config.Server is required")
	}
	for _, address := range c.addresses() {
		if _, err := netip.ParseAddr(address.IP); err != nil {
			return structs.ErrInvalid.Withf("agent: %q is not an IP address", address.IP)
		}
	}
	if c.CPU < 0 || c.MemoryMB < 0 {
		return structs.ErrInvalid.Withf("agent: total CPU (%d) and memory (%d) cannot be negative", c.CPU, c.MemoryMB)
	}
	if t := c.Tidying; t.Keep < 0 || t.DiskPercent < 0 || min(t.Interval, c.ReconcileEvery) < 0 {
		return structs.ErrInvalid.Withf("agent: Tidying and ReconcileEvery cannot be negative")
	}
	for name, d := range c.Drivers {
		if d == nil || !allocdir.IsPlainName(name) {
			return structs.ErrInvalid.Withf("agent: driver %q is nil, or its name cannot name a directory", name)
		}
	}
	return nil
}
