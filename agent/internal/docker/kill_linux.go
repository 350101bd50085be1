package docker

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// killInContainer kills a process and its group. The number is the engine's, and
// means something else here if that is remote, so its cgroup must be the container's.
func killInContainer(pid int, containerID string) {
	cgroups, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	if err == nil && containerID != "" && strings.Contains(string(cgroups), containerID) {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // the runtime makes it a group's leader
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}
