package process

import (
	"context"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/drover-sched/drover/agent/driver"
)

// descendantsUsage counts the living only. One that ends meanwhile is left out.
func descendantsUsage(ctx context.Context, shimPID int) (driver.Usage, error) {
	processes, err := process.ProcessesWithContext(ctx)
	children := map[int][]*process.Process{}
	for _, p := range processes {
		if parent, err := p.PpidWithContext(ctx); err == nil {
			children[int(parent)] = append(children[int(parent)], p)
		}
	}
	var usage driver.Usage
	for _, p := range descendants(shimPID, children, func(p *process.Process) int { return int(p.Pid) }) {
		if times, err := p.TimesWithContext(ctx); err == nil {
			usage.UserTime += time.Duration(times.User * float64(time.Second))
			usage.SystemTime += time.Duration(times.System * float64(time.Second))
		}
		if memory, err := p.MemoryInfoWithContext(ctx); err == nil {
			usage.MemoryBytes += memory.RSS
		}
	}
	return usage, err
}
