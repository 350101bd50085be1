package wire

import (
	"maps"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// FromUsage gives what each task uses, and their sum.
func FromUsage(tasks map[string]structs.TaskUsage) *api.AllocResourceUsage {
	out := &api.AllocResourceUsage{Tasks: map[string]*api.TaskResourceUsage{}}
	var sum structs.TaskUsage
	for _, name := range slices.Sorted(maps.Keys(tasks)) {
		task := tasks[name]
		out.Tasks[name] = &api.TaskResourceUsage{ResourceUsage: fromTaskUsage(task), Timestamp: fromTime(task.Time)}
		out.Timestamp = max(out.Timestamp, fromTime(task.Time))
		sum.UserPercent += task.UserPercent
		sum.SystemPercent += task.SystemPercent
		sum.CPU += task.CPU
		sum.ThrottledTime += task.ThrottledTime
		sum.MemoryBytes += task.MemoryBytes
		sum.CacheBytes += task.CacheBytes
		sum.SwapBytes += task.SwapBytes
	}
	out.ResourceUsage = fromTaskUsage(sum)
	return out
}

func fromTaskUsage(u structs.TaskUsage) *api.ResourceUsage {
	return &api.ResourceUsage{
		MemoryStats: &api.MemoryStats{
			RSS: u.MemoryBytes, Cache: u.CacheBytes, Swap: u.SwapBytes, Usage: u.MemoryBytes + u.CacheBytes,
			Measured: []string{"RSS", "Cache", "Swap", "Usage"},
		},
		CpuStats: &api.CpuStats{
			UserMode: u.UserPercent, SystemMode: u.SystemPercent, Percent: u.UserPercent + u.SystemPercent,
			TotalTicks: u.CPU, ThrottledTime: uint64(u.ThrottledTime),
			Measured: []string{"System Mode", "User Mode", "Percent", "Throttled Time"},
		},
	}
}

// HostUsage is what is in use on a machine.
type HostUsage struct {
	api.HostStats
	Timestamp int64
}

// FromHostUsage converts what is in use on a machine.
func FromHostUsage(u structs.HostUsage) HostUsage {
	disk := &api.HostDiskStats{
		Device: u.Disk.Device, Mountpoint: u.Disk.Mountpoint,
		Size: u.Disk.Size, Used: u.Disk.Used, Available: u.Disk.Available, InodesUsedPercent: u.Disk.InodesUsedPercent,
	}
	if usable := disk.Used + disk.Available; usable > 0 {
		disk.UsedPercent = 100 * float64(disk.Used) / float64(usable)
	}
	return HostUsage{Timestamp: fromTime(u.Time), HostStats: api.HostStats{
		Memory: &api.HostMemoryStats{Total: u.Memory.Total, Used: u.Memory.Used, Available: u.Memory.Available, Free: u.Memory.Free},
		CPU: convert.List(u.Cores, func(core structs.CoreUsage) *api.HostCPUStats {
			return &api.HostCPUStats{CPU: core.Name, User: core.User, System: core.System, Idle: core.Idle}
		}),
		DiskStats: []*api.HostDiskStats{disk}, AllocDirStats: disk,
		Uptime: uint64(u.Uptime.Seconds()), CPUTicksConsumed: u.CPU,
	}}
}
