package docker

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/agent/internal/driverconfig"
	"github.com/drover-sched/drover/structs"
)

// taskConfig is the config block of a task.
type taskConfig struct {
	Image        imageName `key:"image,required"`
	Load         string    `key:"load"`
	ForcePull    bool      `key:"force_pull"`
	PullTimeout  duration  `key:"image_pull_timeout"`
	Auth         login     `key:"auth"`
	AuthSoftFail bool      `key:"auth_soft_fail"`

	Entrypoint   []string          `key:"entrypoint"`
	Command      string            `key:"command"`
	Args         []string          `key:"args"`
	WorkDir      string            `key:"work_dir"`
	Init         *bool             `key:"init"`
	Interactive  bool              `key:"interactive"`
	TTY          bool              `key:"tty"`
	Labels       map[string]string `key:"labels"`
	Logging      logging           `key:"logging"`
	Healthchecks struct {
		Disable bool `key:"disable"`
	} `key:"healthchecks"`
	CreateAttempts int `key:"container_exists_attempts"`

	NetworkMode    string                `key:"network_mode"`
	NetworkAliases []string              `key:"network_aliases"`
	Ports          []string              `key:"ports"`
	PortMap        map[string]portNumber `key:"port_map"`
	Hostname       string                `key:"hostname"`
	DNSServers     []address             `key:"dns_servers"`
	DNSSearch      []string              `key:"dns_search_domains"`
	DNSOptions     []string              `key:"dns_options"`
	ExtraHosts     []hostEntry           `key:"extra_hosts"`
	IPv4           address               `key:"ipv4_address"`
	IPv6           address               `key:"ipv6_address"`
	MAC            macAddress            `key:"mac_address"`
	AdvertiseIPv6  bool                  `key:"advertise_ipv6_address"`

	Volumes      []volume          `key:"volumes"`
	VolumeDriver string            `key:"volume_driver"`
	Mount        []mountConfig     `key:"mount"`
	Mounts       []mountConfig     `key:"mounts"`
	Devices      []device          `key:"devices"`
	ReadOnlyRoot bool              `key:"readonly_rootfs"`
	StorageOpt   map[string]string `key:"storage_opt"`
	ShmSize      byteSize          `key:"shm_size"`

	Privileged  bool              `key:"privileged"`
	CapAdd      []capability      `key:"cap_add"`
	CapDrop     []capability      `key:"cap_drop"`
	GroupAdd    []string          `key:"group_add"`
	SecurityOpt []string          `key:"security_opt"`
	PidMode     string            `key:"pid_mode"`
	IpcMode     string            `key:"ipc_mode"`
	UTSMode     string            `key:"uts_mode"`
	UsernsMode  string            `key:"userns_mode"`
	CgroupMode  string            `key:"cgroupns"`
	Runtime     string            `key:"runtime"`
	Isolation   string            `key:"isolation"`
	Sysctl      map[string]string `key:"sysctl"`

	Ulimit        map[string]ulimit `key:"ulimit"`
	PidsLimit     int64             `key:"pids_limit"`
	MemoryLimitMB int32             `key:"memory_hard_limit"`
	OOMScoreAdj   int               `key:"oom_score_adj"`
	CPUHardLimit  bool              `key:"cpu_hard_limit"`
	CPUPeriod     int64             `key:"cpu_cfs_period"` // in microseconds
	CPUSet        string            `key:"cpuset_cpus"`

	Env struct{} `key:"env" refuse:"move it out of config, to the task's own env block"`

	// Only the podman plugin has keys for these.
	user        string
	tmpfs       []string
	reservation byteSize
	swappiness  *int64
}

type login struct {
	Username string `key:"username"`
	Password string `key:"password"`
	Email    string `key:"email"` // no registry asks for it any more
	Server   string `key:"server_address"`
}

type logging struct {
	Type   string            `key:"type"`
	Driver string            `key:"driver"` // the same as Type
	Config map[string]string `key:"config"`
}

func (c *taskConfig) mounts() []mountConfig { return slices.Concat(c.Mount, c.Mounts) }

// faults finds what is wrong with values that are each of the right type.
func (c *taskConfig) faults() []structs.Problem {
	var f faults
	f.addIf(c.OOMScoreAdj < 0 || c.OOMScoreAdj > 1000, "oom_score_adj", "must be from 0 to 1000")
	f.addIf(c.CPUPeriod != 0 && (c.CPUPeriod < 1000 || c.CPUPeriod > 1e6), "cpu_cfs_period", "must be from 1000 to 1000000 microseconds")
	f.addIf(c.MemoryLimitMB < 0, "memory_hard_limit", "may not be negative")
	f.addIf(c.PidsLimit < -1, "pids_limit", "may not be below -1")
	f.addIf(c.CreateAttempts < 0, "container_exists_attempts", "may not be negative")
	f.addIf(c.Load != "" && c.ForcePull, "force_pull", "cannot be combined with load")
	f.addIf(c.IPv4.Is6(), "ipv4_address", "is an IPv6 address")
	f.addIf(c.IPv6.Is4(), "ipv6_address", "is an IPv4 address")
	f.addIf(c.Logging.Type != "" && c.Logging.Driver != "" && c.Logging.Type != c.Logging.Driver, "logging", "has both a type and a driver")
	f.oneOf("isolation", c.Isolation, "default")
	f.oneOf("cgroupns", c.CgroupMode, "host", "private")
	for _, label := range slices.Sorted(maps.Keys(c.Labels)) {
		f.addIf(strings.HasPrefix(label, labelPrefix), "labels", label+" is reserved, as are all that begin with "+labelPrefix)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Ulimit)) {
		f.oneOf("ulimit", name, ulimitNames...)
	}
	for _, m := range c.Mount {
		m.addFaults(&f, "mount")
	}
	for _, m := range c.Mounts {
		m.addFaults(&f, "mounts")
	}
	return f
}

// faults gathers what is wrong with a config.
type faults []structs.Problem

func (f *faults) addIf(wrong bool, key, message string) {
	if wrong {
		*f = append(*f, structs.Problem{Field: []string{key}, Message: message})
	}
}

// oneOf lets a value be empty, or await interpolation.
func (f *faults) oneOf(key, value string, choices ...string) {
	if value != "" && !isPending(value) && !slices.Contains(choices, value) {
		f.addIf(true, key, `"`+value+`" is not supported`+driverconfig.Hint(value, choices))
	}
}

func isPending(value string) bool { return strings.Contains(value, "${") }

func (f faults) err() error {
	if len(f) == 0 {
		return nil
	}
	var messages []string
	for _, problem := range f {
		messages = append(messages, problem.String())
	}
	return errors.New(strings.Join(messages, "; "))
}
