package agent

import (
	"cmp"
	"context"
	"net/netip"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/structs"
)

// Server is the node protocol. An embedded server and an RPC client both speak it.
type Server interface {
	RegisterNode(ctx context.Context, auth structs.NodeAuth, spec structs.NodeSpec) (structs.Receipt, error)
	Heartbeat(ctx context.Context, auth structs.NodeAuth) (ttl time.Duration, err error)
	// AssignedAllocations may leave out of each allocation's job all groups but its own.
	AssignedAllocations(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) ([]*structs.Allocation, uint64, error)
	ReportAllocations(ctx context.Context, auth structs.NodeAuth, reports []structs.AllocReport) (structs.Receipt, error)
}

// Config describes a node. Only Server is required, but a node runs nothing
// until a driver is enabled.
type Config struct {
	Server Server
	// DataDir holds the node's identity and its allocations' folders, and serves
	// one agent at a time. Empty means a temporary folder that Close removes.
	DataDir string

	Name       string // empty means the host's name
	Region     string // empty means "global"
	Datacenter string // empty means "dc1"
	Pool       string // empty means the default pool
	Class      string
	Meta       map[string]string
	HTTPAddr   string // where the caller serves [Agent.Logs], if anywhere
	Version    string // published as an attribute, unless empty

	// IP is the address that allocations' ports are on. Empty means 127.0.0.1.
	IP            string
	DynamicPorts  structs.PortRange // a zero bound means that of 20000 to 32000
	ReservedPorts []structs.PortRange

	CPU         int          // total MHz; 0 means as measured
	MemoryMB    int          // total; 0 means as measured
	Reserved    structs.Size // kept from allocations
	MaxAllocs   int          // 0 means no limit
	HostVolumes map[string]structs.HostVolume

	// EnableRawExec lets whoever can submit a job run any program on this
	// machine, with the agent's privileges.
	EnableRawExec bool
	// Env is what tasks inherit, as NAME=value, less some well-known
	// credentials. Nil means nothing; [os.Environ] gives the agent's own.
	Env []string

	Logger hclog.Logger // nil means no logging
}

func (c *Config) setDefaults() {
	c.Region = cmp.Or(c.Region, "global")
	c.IP = cmp.Or(c.IP, "127.0.0.1")
	if c.Logger == nil {
		c.Logger = hclog.NewNullLogger()
	}
}

// validate leaves to the server what it checks of every node.
func (c *Config) validate() error {
	if c.Server == nil {
		return structs.ErrInvalid.Withf("agent: Config.Server is required")
	}
	if _, err := netip.ParseAddr(c.IP); err != nil {
		return structs.ErrInvalid.Withf("agent: %q is not an IP address", c.IP)
	}
	if c.CPU < 0 || c.MemoryMB < 0 {
		return structs.ErrInvalid.Withf("agent: total CPU (%d) and memory (%d) cannot be negative", c.CPU, c.MemoryMB)
	}
	return nil
}
