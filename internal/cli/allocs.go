package cli

import (
	"cmp"
	"net"
	"slices"
	"strconv"

	"github.com/hashicorp/nomad/api"
)

// allocTable lists allocations, newest first.
func (s *session) allocTable(allocs []*api.AllocationListStub) *table {
	slices.SortFunc(allocs, newestFirst)
	rows := newTable("ID", "Name", "Node", "Version", "Desired", "Status", "Created")
	for _, alloc := range allocs {
		rows.add(s.id(alloc.ID), alloc.Name, alloc.NodeName, alloc.JobVersion, alloc.DesiredStatus, alloc.ClientStatus, nanosText(alloc.CreateTime))
	}
	return rows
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
