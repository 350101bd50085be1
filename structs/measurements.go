package structs

import "time"

// TaskUsage is what a task's processes use at a moment.
type TaskUsage struct {
	Time time.Time // of the measurement
	// The percentages are of one core, since the measurement before.
	UserPercent, SystemPercent float64
	CPU                        float64       // the two together, in MHz
	ThrottledTime              time.Duration // for which its CPU limit has held it back
	MemoryBytes                uint64        // resident, without the cache
	CacheBytes                 uint64        // of the page cache
	SwapBytes                  uint64        // swapped out
}

// HostUsage is what is in use on a node's machine, by tasks or otherwise.
type HostUsage struct {
	Time   time.Time     // of the measurement
	Uptime time.Duration // since the machine started
	CPU    float64       // in MHz
	Cores  []CoreUsage   // one for each
	Memory MemoryUsage   // of the whole machine
	Disk   DiskUsage     // of the one that holds the allocations' folders
}

// CoreUsage is how a core spends its time, in percent.
type CoreUsage struct {
	Name               string  // such as "cpu0"
	User, System, Idle float64 // percentages
}

// MemoryUsage is in bytes. Available counts the cache that could be given up, and Free does not.
type MemoryUsage struct {
	Total, Used, Available, Free uint64 // in bytes
}

// DiskUsage describes a file system.
type DiskUsage struct {
	Device, Mountpoint    string  // as the system names them
	Size, Used, Available uint64  // in bytes
	InodesUsedPercent     float64 // 0 to 100
}
