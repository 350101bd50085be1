package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/cli/output"
)

// usagePatience is how long a status waits for a node's measurements, which it can do without.
const usagePatience = 5 * time.Second

// measure asks a node for figures, and warns if it gets none.
func measure[T any](s *session, ask func(*api.QueryOptions) (*T, error)) *T {
	ctx, cancel := context.WithTimeout(s.ctx, usagePatience)
	defer cancel()
	usage, err := ask(s.until(ctx).query())
	switch {
	case err == nil:
		return usage
	case ctx.Err() != nil:
		s.warn("usage is not shown: the node did not answer in time")
	default:
		s.warn("usage is not shown: " + s.explain(err).Error())
	}
	return nil
}

// taskUsage returns what an allocation's running tasks use, by name.
func (s *session) taskUsage(alloc *api.Allocation) map[string]*api.TaskResourceUsage {
	if alloc.ClientStatus != api.AllocClientStatusRunning {
		return nil
	}
	return valueOf(measure(s, func(query *api.QueryOptions) (*api.AllocResourceUsage, error) {
		return s.client.Allocations().Stats(alloc, query)
	})).Tasks
}

func taskUsageText(task *api.TaskResourceUsage) string {
	usage := valueOf(task).ResourceUsage
	if usage == nil {
		return ""
	}
	return fmt.Sprintf("%.0f MHz, %s", valueOf(usage.CpuStats).TotalTicks, sizeText(valueOf(usage.MemoryStats).RSS))
}

func (s *session) printHostUsage(node *api.Node) {
	if node.Status != api.NodeStatusReady {
		return
	}
	host := measure(s, func(query *api.QueryOptions) (*api.HostStats, error) { return s.client.Nodes().Stats(node.ID, query) })
	if host == nil {
		return
	}
	memory, disk := valueOf(host.Memory), valueOf(host.AllocDirStats)
	rows := output.NewTable("CPU", "Memory", "Disk", "Uptime")
	rows.Add(
		fmt.Sprintf("%.0f/%d MHz", host.CPUTicksConsumed, valueOf(node.NodeResources).Cpu.CpuShares),
		sizeText(memory.Used)+"/"+sizeText(memory.Total),
		sizeText(disk.Used)+"/"+sizeText(disk.Size),
		time.Duration(host.Uptime)*time.Second)
	s.out.Heading("Host Usage")
	s.out.Table(rows)
}
