package wire

import (
	"cmp"
	"maps"
	"net/netip"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Node is a node as it is read, and as it registers itself.
type Node struct {
	api.Node
	NodeResources NodeResources
	Maintenance   *NodeMaintenance `json:",omitempty"`
}

// NodeResources adds the host networks, which Nomad serves and its client leaves out,
// and drover's custom resources.
type NodeResources struct {
	api.NodeResources
	NodeNetworks []NodeNetwork
	Custom       map[string]int `json:",omitempty"`
}

// NodeNetwork is a node's addresses on one interface.
type NodeNetwork struct {
	Mode      string
	Addresses []NodeAddress
}

// NodeAddress is a node's address on the host network named by Alias.
type NodeAddress struct {
	Family, Alias, Address string
}

// FromNode returns a node.
func FromNode(st *state.Snapshot, n *structs.Node) *Node {
	meta := map[string]string{} // never null, as tools index it
	maps.Copy(meta, n.Meta)
	return &Node{NodeResources: fromCapacity(n), Maintenance: maintenanceOf(st, n), Node: api.Node{
		ID: n.ID, Name: n.Name, Datacenter: n.Datacenter, NodePool: n.Pool, NodeClass: n.Class, HTTPAddr: n.HTTPAddr,
		Attributes: n.Attributes, Meta: meta, Drivers: convert.Values(n.Drivers, fromDriver),
		ReservedResources: fromReserved(n), NodeMaxAllocs: n.MaxAllocs, HostNetworks: fromHostNetworks(n.Addresses),
		HostVolumes: fromHostVolumes(n),
		Status:      string(n.Status), StatusUpdatedAt: n.StatusTime.Unix(), SchedulingEligibility: eligibility(n),
		Drain: n.Draining(), DrainStrategy: fromStrategy(n), LastDrain: fromDrain(n.Drain),
		CreateIndex: n.CreateIndex, ModifyIndex: n.ModifyIndex,
	}}
}

// fromHostVolumes lists the static volumes, and the dynamic ones that are ready and have other names.
func fromHostVolumes(n *structs.Node) map[string]*api.HostVolumeInfo {
	out := convert.Values(n.HostVolumes, func(v structs.HostVolume) *api.HostVolumeInfo {
		return &api.HostVolumeInfo{Path: v.Path, ReadOnly: v.ReadOnly}
	})
	for _, v := range n.Volumes {
		if out == nil {
			out = map[string]*api.HostVolumeInfo{}
		}
		if v.State == structs.VolumeReady && out[v.Name] == nil {
			out[v.Name] = &api.HostVolumeInfo{ID: v.ID, Path: v.Path, ReadOnly: v.ReadOnly}
		}
	}
	return out
}

// NodeStub is a node as it is listed.
type NodeStub struct {
	api.NodeListStub
	Maintenance *NodeMaintenance `json:",omitempty"`
}

// NodeStubs says what a list of nodes shows of each.
type NodeStubs struct {
	Resources bool
	OS        bool
}

// FromNode returns a node as it is listed.
func (o NodeStubs) FromNode(st *state.Snapshot, n *structs.Node) *NodeStub {
	out := api.NodeListStub{
		ID: n.ID, Name: n.Name, Datacenter: n.Datacenter, NodePool: n.Pool, NodeClass: n.Class, Address: n.Addresses[0].IP,
		Version: cmp.Or(n.Attributes["drover.version"], n.Attributes["nomad.version"]), Drivers: convert.Values(n.Drivers, fromDriver),
		Status: string(n.Status), SchedulingEligibility: eligibility(n), Drain: n.Draining(), LastDrain: fromDrain(n.Drain),
		CreateIndex: n.CreateIndex, ModifyIndex: n.ModifyIndex,
	}
	if o.Resources {
		out.NodeResources, out.ReservedResources = new(fromCapacity(n).NodeResources), fromReserved(n)
	}
	if o.OS {
		out.Attributes = map[string]string{"os.name": n.Attributes["os.name"]}
	}
	return &NodeStub{out, maintenanceOf(st, n)}
}

func eligibility(n *structs.Node) string {
	if !n.Eligible() {
		return api.NodeSchedulingIneligible
	}
	return api.NodeSchedulingEligible
}

func fromDriver(d structs.DriverStatus) *api.DriverInfo {
	return &api.DriverInfo{Detected: d.Detected, Healthy: d.Healthy, HealthDescription: d.Description}
}

func fromCapacity(n *structs.Node) NodeResources {
	return NodeResources{
		NodeResources: api.NodeResources{
			Cpu: api.NodeCpuResources{
				CpuShares: int64(n.Capacity.CPU), TotalCpuCores: uint16(n.TotalCores), ReservableCpuCores: fromCores(n.ReservableCores),
			},
			Memory:         api.NodeMemoryResources{MemoryMB: int64(n.Capacity.MemoryMB)},
			Disk:           api.NodeDiskResources{DiskMB: int64(n.Capacity.DiskMB)},
			Networks:       []*api.NetworkResource{{Mode: "host", IP: n.Addresses[0].IP}},
			Devices:        convert.List(n.Devices, fromDevices),
			MinDynamicPort: n.DynamicPorts.Min, MaxDynamicPort: n.DynamicPorts.Max,
		},
		NodeNetworks: []NodeNetwork{{Mode: "host", Addresses: convert.List(n.Addresses, fromAddress)}},
		Custom:       n.Custom,
	}
}

func fromAddress(a structs.NodeAddress) NodeAddress {
	out := NodeAddress{Family: "ipv4", Alias: a.Network, Address: a.IP}
	if ip, _ := netip.ParseAddr(a.IP); ip.Is6() {
		out.Family = "ipv6"
	}
	return out
}

// fromHostNetworks lists the networks that a port has to name.
func fromHostNetworks(addresses []structs.NodeAddress) map[string]*api.HostNetworkInfo {
	networks := map[string]*api.HostNetworkInfo{}
	for _, a := range addresses {
		if a.Network != structs.DefaultHostNetwork {
			networks[a.Network] = &api.HostNetworkInfo{Name: a.Network}
		}
	}
	return networks
}

func fromReserved(n *structs.Node) *api.NodeReservedResources {
	return &api.NodeReservedResources{
		Cpu:      api.NodeReservedCpuResources{CpuShares: uint64(n.Reserved.CPU)},
		Memory:   api.NodeReservedMemoryResources{MemoryMB: uint64(n.Reserved.MemoryMB)},
		Disk:     api.NodeReservedDiskResources{DiskMB: uint64(n.Reserved.DiskMB)},
		Networks: api.NodeReservedNetworkResources{ReservedHostPorts: fromPortRanges(n.ReservedPorts)},
	}
}
