package docker

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// podmanConfig is the config block of a podman task: the keys of a docker task,
// and those that Nomad's podman plugin adds or spells differently.
type podmanConfig struct {
	taskConfig

	PodmanEntrypoint words `key:"entrypoint"`
	PodmanAuth       struct {
		login
		TLSVerify *bool `key:"tls_verify"`
	} `key:"auth"`
	PodmanLogging struct {
		logging
		Options map[string]string `key:"options"`
	} `key:"logging"`

	WorkingDir  string    `key:"working_dir"`
	User        string    `key:"user"`
	DNS         []address `key:"dns"`
	Tmpfs       []string  `key:"tmpfs"`
	Userns      string    `key:"userns"`
	SELinuxOpts []string  `key:"selinux_opts"`
	AppArmor    string    `key:"apparmor_profile"`
	Reservation byteSize  `key:"memory_reservation"`
	Swappiness  *int64    `key:"memory_swappiness"`
	Socket      string    `key:"socket"`

	MemorySwap struct{} `key:"memory_swap" refuse:"a task may not swap beyond its memory; raise resources.memory_max instead"`
	InitPath   struct{} `key:"init_path" refuse:"the engine's own settings choose the init program"`
	StaticIPs  struct{} `key:"static_ips" refuse:"use ipv4_address or ipv6_address"`
	StaticMACs struct{} `key:"static_macs" refuse:"use mac_address"`
	Arch       struct{} `key:"arch" refuse:"name the image of that platform by its digest"`
	OS         struct{} `key:"os" refuse:"name the image of that platform by its digest"`
	Variant    struct{} `key:"variant" refuse:"name the image of that platform by its digest"`
}

// words is a list of strings, or one alone.
type words []string

func (w *words) UnmarshalText(text []byte) error {
	*w = words{string(text)}
	return nil
}

// translate returns the same config in the docker driver's terms.
func (p *podmanConfig) translate() *taskConfig {
	c := p.taskConfig
	c.Entrypoint = p.PodmanEntrypoint
	c.Auth = p.PodmanAuth.login
	c.WorkDir = cmp.Or(p.WorkingDir, c.WorkDir)
	c.UsernsMode = cmp.Or(p.Userns, c.UsernsMode)
	c.DNSServers = slices.Concat(c.DNSServers, p.DNS)
	c.user, c.tmpfs, c.reservation, c.swappiness = p.User, p.Tmpfs, p.Reservation, p.Swappiness

	c.Logging = p.PodmanLogging.logging
	c.Logging.Config = map[string]string{}
	maps.Copy(c.Logging.Config, p.PodmanLogging.Config)
	maps.Copy(c.Logging.Config, p.PodmanLogging.Options)
	if c.Logging.Driver == "nomad" { // the plugin's word for the task's own logs
		c.Logging.Driver = ""
	}

	for _, option := range p.SELinuxOpts {
		c.SecurityOpt = append(c.SecurityOpt, "label="+option)
	}
	if p.AppArmor != "" {
		c.SecurityOpt = append(c.SecurityOpt, "apparmor="+p.AppArmor)
	}
	return &c
}

func (p *podmanConfig) faults() []structs.Problem {
	var f faults
	f.addIf(p.Socket != "" && p.Socket != "default", "socket", "is not supported: a node has one endpoint, set in its plugin block")
	f.addIf(p.PodmanAuth.TLSVerify != nil && !*p.PodmanAuth.TLSVerify, "auth",
		"tls_verify = false is not supported: list the registry as insecure in the engine's own settings")
	f.addIf(p.Swappiness != nil && (*p.Swappiness < 0 || *p.Swappiness > 100), "memory_swappiness", "must be from 0 to 100")
	f.addIf(p.WorkingDir != "" && p.WorkDir != "", "working_dir", "is the same as work_dir; give only one")
	f.addIf(p.Userns != "" && p.UsernsMode != "", "userns", "is the same as userns_mode; give only one")
	for _, tmpfs := range p.Tmpfs {
		f.addIf(!strings.HasPrefix(tmpfs, "/") && !isPending(tmpfs), "tmpfs", tmpfs+" is not an absolute path")
	}
	return f
}
