package cgroup

import (
	"errors"
	"path/filepath"
	"strconv"
	"time"

	"github.com/drover-sched/drover/agent/driver"
)

// tick is the unit of cpuacct.stat.
const tick = time.Second / 100

func v1Settings(dirs map[string]string, limits driver.Limits) ([]setting, error) {
	settings := []setting{{dir: dirs["cpu"], file: "cpu.shares", value: strconv.Itoa(min(max(limits.CPU, 2), 1<<18))}}
	memory := dirs["memory"]
	if limits.MemoryMaxMB > 0 {
		settings = append(settings,
			setting{dir: memory, file: "memory.limit_in_bytes", value: megabytes(limits.MemoryMaxMB)},
			setting{dir: memory, file: "memory.memsw.limit_in_bytes", value: megabytes(limits.MemoryMaxMB), optional: true},
			setting{dir: memory, file: "memory.swappiness", value: "0"}, // for kernels that do not count swap
		)
	}
	if mayBurst(limits) {
		settings = append(settings, setting{dir: memory, file: "memory.soft_limit_in_bytes", value: megabytes(limits.MemoryMB)})
	}
	cpuset, ok := dirs["cpuset"]
	if !ok {
		return settings, nil
	}
	// A new cpuset admits nobody until it has been given both cores and memory nodes.
	cores, coresErr := read(filepath.Dir(cpuset), "cpuset.cpus")
	nodes, nodesErr := read(filepath.Dir(cpuset), "cpuset.mems")
	if len(limits.Cores) > 0 {
		cores = coreList(limits.Cores)
	}
	return append(settings,
		setting{dir: cpuset, file: "cpuset.cpus", value: cores},
		setting{dir: cpuset, file: "cpuset.mems", value: nodes},
	), errors.Join(coresErr, nodesErr)
}

func mayBurst(limits driver.Limits) bool {
	return limits.MemoryMB > 0 && limits.MemoryMB != limits.MemoryMaxMB
}

func v1Usage(dirs map[string]string) (driver.Usage, error) {
	times, timesErr := readCounters(dirs["cpuacct"], "cpuacct.stat")
	memory, memoryErr := readCounters(dirs["memory"], "memory.stat")
	cpu, _ := readCounters(dirs["cpu"], "cpu.stat") // absent if the kernel cannot throttle
	return driver.Usage{
		UserTime:      time.Duration(times["user"]) * tick,
		SystemTime:    time.Duration(times["system"]) * tick,
		ThrottledTime: time.Duration(cpu["throttled_time"]),
		MemoryBytes:   memory["total_rss"],
		CacheBytes:    memory["total_cache"],
		SwapBytes:     memory["total_swap"],
	}, errors.Join(timesErr, memoryErr)
}
