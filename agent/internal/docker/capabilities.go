package docker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/suggest"
)

const allCapabilities = "ALL"

// engineCapabilities are those that a container has unless they are dropped.
var engineCapabilities = strings.Fields(`AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD
	NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT`)

var knownCapabilities = slices.Concat(engineCapabilities, strings.Fields(`ALL AUDIT_CONTROL AUDIT_READ BLOCK_SUSPEND
	BPF CHECKPOINT_RESTORE DAC_READ_SEARCH IPC_LOCK IPC_OWNER LEASE LINUX_IMMUTABLE MAC_ADMIN MAC_OVERRIDE NET_ADMIN
	NET_BROADCAST PERFMON SYS_ADMIN SYS_BOOT SYS_MODULE SYS_NICE SYS_PACCT SYS_PTRACE SYS_RAWIO SYS_RESOURCE SYS_TIME
	SYS_TTY_CONFIG SYSLOG WAKE_ALARM`))

// capability is a name in capitals, without "CAP_".
type capability string

func capabilityOf(name string) capability {
	return capability(strings.TrimPrefix(strings.ToUpper(name), "CAP_"))
}

func (c *capability) UnmarshalText(text []byte) error {
	*c = capabilityOf(string(text))
	if !slices.Contains(knownCapabilities, string(*c)) {
		return fmt.Errorf("%q is not a capability%s", text, suggest.Hint(string(*c), knownCapabilities))
	}
	return nil
}

func (d *Driver) allows(c capability) bool {
	if d.config.AllowCaps == nil { // raw sockets let a container pose as its neighbours
		return c != "NET_RAW" && slices.Contains(engineCapabilities, string(c))
	}
	return slices.ContainsFunc(d.config.AllowCaps, func(name string) bool {
		return capabilityOf(name) == c || capabilityOf(name) == allCapabilities
	})
}

// capabilities returns the task's changes to the engine's defaults, and also
// drops those defaults that the operator does not allow.
func (d *Driver) capabilities(c *taskConfig) (add, drop []string) {
	for _, added := range c.CapAdd {
		add = append(add, string(added))
	}
	for _, dropped := range c.CapDrop {
		if !slices.Contains(c.CapAdd, dropped) {
			drop = append(drop, string(dropped))
		}
	}
	for _, name := range engineCapabilities {
		if !d.allows(capability(name)) && !c.Privileged {
			drop = append(drop, name)
		}
	}
	return add, drop
}
