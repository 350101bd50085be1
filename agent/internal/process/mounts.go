package process

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/shim/jail"
	"github.com/drover-sched/drover/structs"
)

const resolvConf = "/etc/resolv.conf"

// mountsOf lists what a task sees besides its own folder and the system's.
func mountsOf(task driver.Task, system []jail.Mount) ([]jail.Mount, error) {
	mounts := []jail.Mount{{Source: task.Dirs.Shared, Target: driver.SharedPath}}
	resolver, err := resolverFor(task, system)
	if err != nil {
		return nil, fmt.Errorf("setting the task's DNS: %w", err)
	}
	if resolver != "" {
		mounts = append(mounts, jail.Mount{Source: resolver, Target: resolvConf, ReadOnly: true})
	}
	for _, m := range task.Mounts {
		if m.Propagation == "bidirectional" {
			return nil, fmt.Errorf("the volume at %s: exec lets no mount reach the host, so propagation_mode cannot be bidirectional", m.Target)
		}
		mounts = append(mounts, jail.Mount{
			Source: m.Source, Target: path.Join("/", m.Target), ReadOnly: m.ReadOnly, Follow: m.Propagation == "host-to-task",
		})
	}
	return outermostFirst(mounts), nil
}

// resolverFor returns the file to show as resolv.conf, if any.
func resolverFor(task driver.Task, system []jail.Mount) (string, error) {
	if task.DNS != nil {
		host, _ := os.ReadFile(resolvConf) // a host need not have one
		file := filepath.Join(task.StateDir, "resolv.conf")
		if err := os.WriteFile(file, []byte(resolverText(*task.DNS, string(host))), 0o644); err != nil {
			return "", err
		}
		return file, os.Chmod(file, 0o644) // whatever the umask
	}
	// The host's is often a link to somewhere that the task cannot see.
	actual, _ := filepath.EvalSymlinks(resolvConf)
	if actual != resolvConf && slices.Contains(system, jail.Mount{Source: "/etc", Target: "/etc"}) {
		return actual, nil
	}
	return "", nil
}

// resolverText keeps the host's lines of each kind that the job does not set.
func resolverText(dns structs.DNS, host string) string {
	var text strings.Builder
	add := func(keyword, separator string, values []string) {
		if len(values) > 0 {
			text.WriteString(keyword + " " + strings.Join(strings.Fields(strings.Join(values, " ")), separator) + "\n")
			return
		}
		for line := range strings.SplitSeq(host, "\n") {
			if fields := strings.Fields(line); len(fields) > 1 && fields[0] == keyword {
				text.WriteString(strings.Join(fields, " ") + "\n")
			}
		}
	}
	add("nameserver", "\nnameserver ", dns.Servers)
	add("search", " ", dns.Searches)
	add("options", " ", dns.Options)
	return text.String()
}
