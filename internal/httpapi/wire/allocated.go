package wire

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// fromAllocated spells out, task by task, what an allocation holds.
func fromAllocated(st *state.Snapshot, a *structs.Allocation) *api.AllocatedResources {
	group, claims := a.Job.Group(a.Group), convert.OrZero(a.Claims)
	out := &api.AllocatedResources{
		Tasks: make(map[string]*api.AllocatedTaskResources, len(group.Tasks)),
		Shared: api.AllocatedSharedResources{
			DiskMB: int64(a.Size.DiskMB), Networks: fromNetwork(group.Network, claims.Ports),
			Ports: convert.List(claims.Ports, func(p structs.PortClaim) api.PortMapping {
				return api.PortMapping{Label: p.Label, Value: p.Port, To: p.To, HostIP: p.IP}
			}),
		},
	}
	coreMHz := coreMHz(st, a, group)
	for _, task := range group.Tasks {
		asked, given := task.Resources, &api.AllocatedTaskResources{}
		given.Cpu.CpuShares, given.Memory.MemoryMB = int64(asked.CPU+asked.Cores*coreMHz), int64(asked.MemoryMB)
		if a.MayBurst {
			given.Memory.MemoryMaxMB = int64(asked.MemoryMaxMB)
		}
		out.Tasks[task.Name] = given
	}
	holder := func(task string) *api.AllocatedTaskResources {
		if out.Tasks[task] == nil { // Only the version that it fell back to has the task.
			out.Tasks[task] = &api.AllocatedTaskResources{}
		}
		return out.Tasks[task]
	}
	for _, claim := range claims.Cores {
		holder(claim.Task).Cpu.ReservedCores = fromCores(claim.IDs)
	}
	for _, claim := range claims.Devices {
		task, model := holder(claim.Task), claim.Model
		task.Devices = append(task.Devices,
			&api.AllocatedDeviceResource{Vendor: model.Vendor, Type: model.Type, Name: model.Name, DeviceIDs: claim.IDs})
	}
	return out
}

// coreMHz returns what one of the group's cores is worth. It works that out from the
// allocation's size where it can, as the node may have changed or gone since the placement.
func coreMHz(st *state.Snapshot, a *structs.Allocation, group *structs.Group) int {
	cores, size := 0, a.Size
	for _, task := range group.Tasks {
		cores += task.Resources.Cores
	}
	switch {
	case cores == 0:
		return 0
	case a.FellBack(): // Its size is now that of another version.
		if node := st.Node(a.NodeID); node != nil {
			return node.CoreMHz()
		}
		return 0
	case a.Fallback != nil && a.Fallback.Reserved: // Its size covers two versions.
		size = a.Fallback.Own
	}
	return (size.CPU - group.Size(0).CPU) / cores
}

func fromNetwork(network structs.Network, claims []structs.PortClaim) []*api.NetworkResource {
	if len(claims) == 0 {
		return nil
	}
	out := &api.NetworkResource{Mode: network.Mode, Hostname: network.Hostname, IP: claims[0].IP, MBits: new(0)}
	for _, claim := range claims {
		var asked structs.Port
		if i := slices.IndexFunc(network.Ports, func(p structs.Port) bool { return p.Label == claim.Label }); i >= 0 {
			asked = network.Ports[i]
		}
		port := api.Port{Label: claim.Label, Value: claim.Port, To: claim.To, HostNetwork: asked.HostNetwork, IgnoreCollision: claim.Shared}
		if asked.Static > 0 {
			out.ReservedPorts = append(out.ReservedPorts, port)
		} else {
			out.DynamicPorts = append(out.DynamicPorts, port)
		}
	}
	return []*api.NetworkResource{out}
}

// olderResources returns the same in the deprecated shapes, which Nomad's CLI still needs.
func olderResources(size structs.Size, given *api.AllocatedResources) (total *api.Resources, tasks map[string]*api.Resources) {
	tasks = convert.Values(given.Tasks, func(t *api.AllocatedTaskResources) *api.Resources {
		return &api.Resources{
			CPU: new(int(t.Cpu.CpuShares)), Cores: new(len(t.Cpu.ReservedCores)), DiskMB: new(0),
			MemoryMB: new(int(t.Memory.MemoryMB)), MemoryMaxMB: new(int(t.Memory.MemoryMaxMB)),
		}
	})
	return &api.Resources{CPU: &size.CPU, MemoryMB: &size.MemoryMB, DiskMB: &size.DiskMB, Networks: given.Shared.Networks}, tasks
}
