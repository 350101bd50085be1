package bench

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

func dyingWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// peakResidentBytes reads the kernel's high-water mark, which gopsutil does not pass on.
func peakResidentBytes(pid int) (uint64, error) { return procBytes(pid, "status", "VmHWM") }

// proportionalBytes divides each resident page among the processes that share it.
func proportionalBytes(pid int) (uint64, error) { return procBytes(pid, "smaps_rollup", "Pss") }

func procBytes(pid int, file, field string) (uint64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	var kibibytes uint64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10, err
}
