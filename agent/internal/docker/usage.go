package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/agent/driver"
)

func (h *handle) Usage(ctx context.Context) (driver.Usage, error) {
	answer, err := h.engine().ContainerStats(ctx, h.id, client.ContainerStatsOptions{})
	if err != nil {
		return driver.Usage{}, failure("measure the container", err)
	}
	defer answer.Body.Close()
	var stats container.StatsResponse
	if err := json.NewDecoder(answer.Body).Decode(&stats); err != nil {
		return driver.Usage{}, failure("measure the container", err)
	}
	cpu, memory := stats.CPUStats, stats.MemoryStats.Stats
	usage := driver.Usage{
		UserTime:      time.Duration(cpu.CPUUsage.UsageInUsermode),
		SystemTime:    time.Duration(cpu.CPUUsage.UsageInKernelmode),
		ThrottledTime: time.Duration(cpu.ThrottlingData.ThrottledTime),
		// As cgroups v1 names them, and as v2 does.
		MemoryBytes: cmp.Or(memory["total_rss"], memory["anon"]),
		CacheBytes:  cmp.Or(memory["total_cache"], memory["file"]),
		SwapBytes:   memory["total_swap"],
	}
	if len(memory) == 0 { // Podman gives only the sum
		usage.MemoryBytes = stats.MemoryStats.Usage
	}
	return usage, nil
}
