package cli

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/cli/output"
)

// allocTable lists allocations, newest first.
func (s *session) allocTable(allocs []*api.AllocationListStub) *output.Table {
	slices.SortFunc(allocs, newestFirst)
	rows := output.NewTable("ID", "Name", "Node", "Version", "Desired", "Status", "Health", "Created")
	for _, alloc := range allocs {
		rows.Add(s.id(alloc.ID), alloc.Name, alloc.NodeName, alloc.JobVersion, alloc.DesiredStatus, alloc.ClientStatus,
			healthText(alloc.DeploymentStatus), nanosText(alloc.CreateTime))
	}
	return rows
}

func isHealthy(alloc *api.AllocationListStub) bool {
	return valueOf(valueOf(alloc.DeploymentStatus).Healthy)
}

func isUnhealthy(alloc *api.AllocationListStub) bool {
	return valueOf(alloc.DeploymentStatus).Healthy != nil && !isHealthy(alloc)
}

func healthText(status *api.AllocDeploymentStatus) string {
	var marks []string
	if healthy := valueOf(status).Healthy; healthy != nil {
		marks = append(marks, map[bool]string{true: "healthy", false: "unhealthy"}[*healthy])
	}
	if valueOf(status).Canary {
		marks = append(marks, "canary")
	}
	return strings.Join(marks, " ")
}

func newestFirst(a, b *api.AllocationListStub) int {
	return cmp.Or(cmp.Compare(b.CreateIndex, a.CreateIndex), byName(a, b))
}

// byName puts web[2] before web[10].
func byName(a, b *api.AllocationListStub) int {
	return cmp.Or(cmp.Compare(a.JobID, b.JobID), cmp.Compare(a.TaskGroup, b.TaskGroup),
		cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
}

func portsOf(alloc *api.Allocation) []api.PortMapping {
	return valueOf(alloc.AllocatedResources).Shared.Ports
}

func portAddr(port api.PortMapping) string {
	return net.JoinHostPort(port.HostIP, strconv.Itoa(port.Value))
}

// taskNames returns an allocation's tasks in the order of its job.
func taskNames(alloc *api.Allocation) (names []string) {
	if alloc.Job == nil {
		return sortedKeys(alloc.TaskStates)
	}
	for _, task := range valueOf(alloc.GetTaskGroup()).Tasks {
		names = append(names, task.Name)
	}
	return names
}

func eventText(event *api.TaskEvent) string { return cmp.Or(event.DisplayMessage, event.Message) }
