package docker

import (
	"fmt"
	"slices"
	"strings"
)

// needs ends the message for something that the operator has not allowed.
func (d *Driver) needs(setting string) string {
	return fmt.Sprintf("needs %s in the node's plugin %q block", setting, d.name)
}

const hostPathsSetting = "volumes { enabled = true }"

// checkConsent refuses what reaches beyond the container, unless the operator
// allows it. Bind mounts are checked as their sources are resolved.
func (d *Driver) checkConsent(c *taskConfig) error {
	var f faults
	f.addIf(c.Privileged && !d.config.AllowPrivileged, "privileged", d.needs("allow_privileged = true"))
	// Either setting already hands the machine to jobs, so either will do for these.
	if !d.config.AllowPrivileged && !d.config.AllowHostPaths {
		needs := d.needs("allow_privileged = true or " + hostPathsSetting)
		f.addIf(len(c.Devices) > 0, "devices", needs)
		f.addIf(isShared(c.PidMode), "pid_mode", needs)
		f.addIf(isShared(c.IpcMode), "ipc_mode", needs)
		f.addIf(isShared(c.UTSMode), "uts_mode", needs)
		f.addIf(isShared(c.UsernsMode), "userns_mode", needs)
		f.addIf(isShared(c.CgroupMode), "cgroupns", needs)
		f.addIf(slices.ContainsFunc(c.SecurityOpt, mayLoosen), "security_opt", needs)
	}
	for _, m := range c.mounts() {
		f.addIf(m.Volume != nil && m.Volume.Driver.reachesHost() && !d.config.AllowHostPaths, "mount",
			"the options of the volume at "+m.Target+" name a path of the machine, which "+d.needs(hostPathsSetting))
	}
	for _, added := range c.CapAdd {
		name := strings.ToLower(string(added))
		f.addIf(!d.allows(added), "cap_add", d.needs(`"`+name+`" in allow_caps`))
	}
	f.addIf(c.Runtime != "" && !slices.Contains(d.config.AllowRuntimes, c.Runtime), "runtime", d.needs(`"`+c.Runtime+`" in allow_runtimes`))
	f.addIf(d.config.PidsLimit > 0 && (c.PidsLimit > d.config.PidsLimit || c.PidsLimit < 0), "pids_limit",
		d.needs(fmt.Sprintf("a pids_limit above %d", d.config.PidsLimit)))
	return f.err()
}

// isShared reports whether a namespace may be the machine's or another container's.
func isShared(mode string) bool {
	kind, _, _ := strings.Cut(mode, ":")
	return !slices.Contains([]string{"", "private", "shareable", "none", "auto", "keep-id", "nomap"}, kind)
}

func mayLoosen(securityOption string) bool {
	return !slices.Contains([]string{"no-new-privileges", "no-new-privileges:true", "no-new-privileges=true"}, securityOption)
}
