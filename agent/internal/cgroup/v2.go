package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/drover-sched/drover/agent/driver"
)

const maxWeight = 10_000

func v2Settings(dir string, limits driver.Limits) []setting {
	weight := int64(limits.CPU) * maxWeight / int64(max(limits.TotalCPU, 1))
	settings := []setting{{dir: dir, file: "cpu.weight", value: strconv.FormatInt(min(max(weight, 1), maxWeight), 10)}}
	if limits.MemoryMaxMB > 0 {
		settings = append(settings,
			setting{dir: dir, file: "memory.max", value: megabytes(limits.MemoryMaxMB)},
			setting{dir: dir, file: "memory.swap.max", value: "0", optional: true},
		)
	}
	if mayBurst(limits) {
		settings = append(settings, setting{dir: dir, file: "memory.low", value: megabytes(limits.MemoryMB)})
	}
	if len(limits.Cores) > 0 {
		settings = append(settings, setting{dir: dir, file: "cpuset.cpus", value: coreList(limits.Cores)})
	}
	return settings
}

func v2Usage(dir string) (driver.Usage, error) {
	cpu, cpuErr := readCounters(dir, "cpu.stat")
	memory, memoryErr := readCounters(dir, "memory.stat")
	swapText, _ := read(dir, "memory.swap.current") // absent if the kernel has no swap
	swap, _ := strconv.ParseUint(swapText, 10, 64)
	return driver.Usage{
		UserTime:      time.Duration(cpu["user_usec"]) * time.Microsecond,
		SystemTime:    time.Duration(cpu["system_usec"]) * time.Microsecond,
		ThrottledTime: time.Duration(cpu["throttled_usec"]) * time.Microsecond,
		MemoryBytes:   memory["anon"],
		CacheBytes:    memory["file"],
		SwapBytes:     swap,
	}, errors.Join(cpuErr, memoryErr)
}

// v2Parent prepares the folder that holds all tasks' groups.
//
// A group that hands controllers down may hold no processes. So the parent is at
// the top of the tree, not under the agent's group: that one would have to be
// emptied, and the service manager could then not start the next agent in it.
func v2Parent(top string, controllers []string) (string, error) {
	parent := filepath.Join(top, "drover")
	if err := handDown(top, controllers); err != nil {
		return "", err
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	return parent, handDown(parent, controllers)
}

// handDown enables controllers for a group's children. If the group has processes,
// as the top of a container's tree does, they are moved to a child of their own.
func handDown(dir string, controllers []string) error {
	offered, err := read(dir, "cgroup.controllers")
	if err != nil {
		return err
	}
	for _, name := range controllers {
		if !slices.Contains(strings.Fields(offered), name) {
			return fmt.Errorf("the cgroup %s has no %s controller", dir, name)
		}
	}
	for range 10 { // a process may fork while its fellows are being moved
		err = write(dir, "cgroup.subtree_control", "+"+strings.Join(controllers, " +"))
		if !errors.Is(err, syscall.EBUSY) {
			break
		}
		if err := vacate(dir); err != nil {
			return err
		}
	}
	return err
}

func vacate(dir string) error {
	leaf := filepath.Join(dir, "init")
	if err := os.MkdirAll(leaf, 0o755); err != nil {
		return err
	}
	pids, err := read(dir, "cgroup.procs")
	for pid := range strings.FieldsSeq(pids) {
		if err := write(leaf, "cgroup.procs", pid); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	return err
}
