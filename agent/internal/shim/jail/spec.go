// Package jail gives a thread, and so the processes that it forks, a root and
// namespaces of their own, and takes away their privileges.
package jail

// Spec describes a jail.
type Spec struct {
	// Root is the folder that becomes "/". Only mount points and links are added
	// to it: the mounts exist in the jail's namespace alone.
	Root string
	// System is the host's programs and settings. They are read-only, and those
	// that the host lacks are left out. Files that Root has in their place show through.
	System []Mount
	Mounts []Mount // in order, after System

	HostPID, HostIPC bool

	Allowed []uintptr // the capabilities that a process can ever have; root has them all
	Held    []uintptr // those that any other user has
}

// Mount shows a file or folder of the host.
type Mount struct {
	Source   string
	Target   string // an absolute path in the jail
	ReadOnly bool
	Follow   bool // mounts that the host later makes under Source appear too
}

// Capabilities returns the names of Linux's capabilities, by number.
func Capabilities() []string {
	return []string{
		"chown", "dac_override", "dac_read_search", "fowner", "fsetid", "kill", "setgid", "setuid",
		"setpcap", "linux_immutable", "net_bind_service", "net_broadcast", "net_admin", "net_raw", "ipc_lock", "ipc_owner",
		"sys_module", "sys_rawio", "sys_chroot", "sys_ptrace", "sys_pacct", "sys_admin", "sys_boot", "sys_nice",
		"sys_resource", "sys_time", "sys_tty_config", "mknod", "lease", "audit_write", "audit_control", "setfcap",
		"mac_override", "mac_admin", "syslog", "wake_alarm", "block_suspend", "audit_read", "perfmon", "bpf",
		"checkpoint_restore",
	}
}
