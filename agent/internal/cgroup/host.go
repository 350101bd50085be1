package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Host is where a machine keeps its control groups.
type Host struct {
	v1 map[string]string // by controller, the folder of this process's own group
	v2 string            // the top of the tree
}

// FindHost looks at this process's mounts and groups.
func FindHost() (Host, error) {
	mounts, mountsErr := os.ReadFile("/proc/self/mountinfo")
	own, ownErr := os.ReadFile("/proc/self/cgroup")
	if err := errors.Join(mountsErr, ownErr); err != nil {
		return Host{}, fmt.Errorf("looking for cgroups: %w", err)
	}
	return parseHost(string(mounts), string(own))
}

func parseHost(mountinfo, memberships string) (Host, error) {
	own := map[string]string{}
	for line := range strings.SplitSeq(memberships, "\n") {
		if fields := strings.SplitN(line, ":", 3); len(fields) == 3 {
			for controller := range strings.SplitSeq(fields[1], ",") {
				own[controller] = fields[2]
			}
		}
	}
	host := Host{v1: map[string]string{}}
	for line := range strings.SplitSeq(mountinfo, "\n") {
		before, after, _ := strings.Cut(line, " - ")
		mount, system := strings.Fields(before), strings.Fields(after)
		switch {
		case len(mount) < 5 || len(system) < 3:
		case system[0] == "cgroup2" && (host.v2 == "" || mount[4] == "/sys/fs/cgroup"):
			host.v2 = mount[4]
		case system[0] == "cgroup":
			for controller := range strings.SplitSeq(system[2], ",") {
				// In a container, only a part of the tree may be mounted.
				if inside, err := filepath.Rel(mount[3], own[controller]); err == nil && filepath.IsLocal(inside) {
					host.v1[controller] = filepath.Join(mount[4], inside)
				}
			}
		}
	}
	if host.v1["memory"] == "" && host.v2 == "" {
		return Host{}, errors.New("no cgroups with a memory controller are mounted")
	}
	return host, nil
}

// Version is "v1" or "v2". A machine with both has its controllers on v1.
func (h Host) Version() string {
	if h.v1["memory"] != "" {
		return "v1"
	}
	return "v2"
}

// Place chooses where a group will be. If pinned, it can be held to some cores.
func (h Host) Place(name string, pinned bool) (Group, error) {
	controllers := []string{"cpu", "memory"}
	if pinned {
		controllers = append(controllers, "cpuset")
	}
	if h.Version() == "v2" {
		parent, err := v2Parent(h.v2, controllers)
		if err != nil {
			return Group{}, fmt.Errorf("preparing cgroups: %w", err)
		}
		return Group{V2: filepath.Join(parent, name)}, nil
	}
	group := Group{V1: map[string]string{}}
	for _, controller := range append(controllers, "cpuacct") {
		if h.v1[controller] == "" {
			return Group{}, fmt.Errorf("the %s controller of cgroups is not mounted", controller)
		}
		group.V1[controller] = filepath.Join(h.v1[controller], name)
	}
	if dir := filepath.Join(h.v1["cpuset"], name); slices.Contains(group.dirs(), dir) {
		group.V1["cpuset"] = dir // mounted with another, it must be set up regardless
	}
	return group, nil
}
