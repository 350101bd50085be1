package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// cpuSample is how long the cores are watched for. Measuring when asked costs an idle node nothing.
const cpuSample = 200 * time.Millisecond

// measureHost looks only at the disk of the data folder, as another could be a mount that hangs.
func measureHost(ctx context.Context, dataDir string, totalMHz int) (usage structs.HostUsage, err error) {
	if usage.Cores, err = measureCores(ctx); err != nil {
		return usage, fmt.Errorf("measuring the CPU: %w", err)
	}
	for _, core := range usage.Cores {
		usage.CPU += (100 - core.Idle) / 100 * float64(totalMHz) / float64(len(usage.Cores))
	}
	memory, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return usage, fmt.Errorf("measuring the memory: %w", err)
	}
	usage.Memory = structs.MemoryUsage{Total: memory.Total, Used: memory.Used, Available: memory.Available, Free: memory.Free}
	if usage.Disk, err = diskUsage(ctx, dataDir); err != nil {
		return usage, fmt.Errorf("measuring the disk: %w", err)
	}
	seconds, _ := host.UptimeWithContext(ctx) // The rest is of use without it.
	usage.Time, usage.Uptime = time.Now(), time.Duration(seconds)*time.Second
	return usage, nil
}

func measureCores(ctx context.Context) ([]structs.CoreUsage, error) {
	before, err := cpu.TimesWithContext(ctx, true)
	if err != nil {
		return nil, err
	}
	if !backoff.Sleep(ctx, cpuSample) {
		return nil, ctx.Err()
	}
	after, err := cpu.TimesWithContext(ctx, true)
	cores := make([]structs.CoreUsage, min(len(before), len(after)))
	for i := range cores {
		cores[i] = coreUsage(before[i], after[i])
	}
	return cores, err
}

func coreUsage(before, after cpu.TimesStat) structs.CoreUsage {
	spent := func(in func(cpu.TimesStat) float64) float64 { return max(in(after)-in(before), 0) }
	user := spent(func(t cpu.TimesStat) float64 { return t.User + t.Nice })
	system := spent(func(t cpu.TimesStat) float64 { return t.System + t.Irq + t.Softirq })
	idle := spent(func(t cpu.TimesStat) float64 { return t.Idle + t.Iowait + t.Steal })
	total := user + system + idle
	if total == 0 {
		return structs.CoreUsage{Name: after.CPU, Idle: 100}
	}
	return structs.CoreUsage{Name: after.CPU, User: 100 * user / total, System: 100 * system / total, Idle: 100 * idle / total}
}

func diskUsage(ctx context.Context, path string) (structs.DiskUsage, error) {
	space, err := disk.UsageWithContext(ctx, path)
	if err != nil {
		return structs.DiskUsage{}, err
	}
	usage := structs.DiskUsage{Size: space.Total, Used: space.Used, Available: space.Free, InodesUsedPercent: space.InodesUsedPercent}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	mounts, _ := disk.PartitionsWithContext(ctx, true) // The figures are of use without the names.
	for _, mount := range mounts {
		within, err := filepath.Rel(mount.Mountpoint+string(filepath.Separator), path)
		if err == nil && filepath.IsLocal(within) && len(mount.Mountpoint) >= len(usage.Mountpoint) {
			usage.Device, usage.Mountpoint = mount.Device, mount.Mountpoint
		}
	}
	return usage, nil
}
