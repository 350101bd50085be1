package bench

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

func dyingWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// peakResidentBytes reads the kernel's high-water mark, which gopsutil does not pass on.
func peakResidentBytes(pid int) (uint64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes uint64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10, err
}
