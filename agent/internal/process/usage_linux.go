package process

import (
	"context"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/shim/procfs"
)

func descendantsUsage(_ context.Context, shimPID int) (driver.Usage, error) {
	processes, err := procfs.List()
	var usage driver.Usage
	count := func(times procfs.Times) {
		usage.UserTime += times.User
		usage.SystemTime += times.System
	}
	children := map[int][]procfs.Process{}
	for _, p := range processes {
		children[p.Parent] = append(children[p.Parent], p)
		if p.PID == shimPID {
			count(p.Reaped)
		}
	}
	for _, p := range descendants(shimPID, children, func(p procfs.Process) int { return p.PID }) {
		count(p.Own)
		count(p.Reaped)
		own, files, swap := procfs.Memory(p.PID)
		usage.MemoryBytes += own
		usage.CacheBytes += files
		usage.SwapBytes += swap
	}
	return usage, err
}
