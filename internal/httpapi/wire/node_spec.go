package wire

import (
	"maps"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

// ToNodeSpec returns what a node says of itself, without what the server sets.
func ToNodeSpec(n *Node) (structs.NodeSpec, error) {
	has, reserved := &n.NodeResources, convert.OrZero(n.ReservedResources)
	ports, err := toPortRanges(reserved.Networks.ReservedHostPorts)
	return structs.NodeSpec{
		Name: n.Name, Datacenter: n.Datacenter, Pool: n.NodePool, Class: n.NodeClass, HTTPAddr: n.HTTPAddr,
		Attributes: n.Attributes, Meta: n.Meta, Drivers: convert.Values(n.Drivers, toDriver),
		HostVolumes: toStaticVolumes(n.HostVolumes), Devices: convert.List(has.Devices, toDevices),

		Capacity:  structs.Size{CPU: int(has.Cpu.CpuShares), MemoryMB: int(has.Memory.MemoryMB), DiskMB: int(has.Disk.DiskMB)},
		Reserved:  structs.Size{CPU: int(reserved.Cpu.CpuShares), MemoryMB: int(reserved.Memory.MemoryMB), DiskMB: int(reserved.Disk.DiskMB)},
		MaxAllocs: n.NodeMaxAllocs,
		Custom:    has.Custom,

		TotalCores:      int(has.Cpu.TotalCpuCores),
		ReservableCores: convert.List(has.Cpu.ReservableCpuCores, func(id uint16) int { return int(id) }),

		Addresses:     toAddresses(has),
		DynamicPorts:  structs.PortRange{Min: has.MinDynamicPort, Max: has.MaxDynamicPort},
		ReservedPorts: ports,
	}, err
}

func toDriver(driver *api.DriverInfo) structs.DriverStatus {
	d := convert.OrZero(driver)
	return structs.DriverStatus{Detected: d.Detected, Healthy: d.Healthy, Description: d.HealthDescription}
}

// toStaticVolumes leaves out the dynamic ones, which a node that sends back what it read would include.
func toStaticVolumes(volumes map[string]*api.HostVolumeInfo) map[string]structs.HostVolume {
	static := maps.Clone(volumes)
	maps.DeleteFunc(static, func(_ string, v *api.HostVolumeInfo) bool { return convert.OrZero(v).ID != "" })
	return convert.Values(static, func(v *api.HostVolumeInfo) structs.HostVolume {
		return structs.HostVolume{Path: convert.OrZero(v).Path, ReadOnly: convert.OrZero(v).ReadOnly}
	})
}

// toAddresses falls back on Networks, which is all that Nomad's Go client can send.
func toAddresses(has *NodeResources) (addresses []structs.NodeAddress) {
	for _, network := range has.NodeNetworks {
		for _, a := range network.Addresses {
			addresses = append(addresses, structs.NodeAddress{Network: a.Alias, IP: a.Address})
		}
	}
	for _, network := range has.Networks {
		if addresses == nil && network != nil && network.IP != "" {
			addresses = []structs.NodeAddress{{IP: network.IP}}
		}
	}
	return addresses
}

// maxPortListBytes is room for every range that a node may have.
const maxPortListBytes = 64 << 10

// toPortRanges reads a list such as "22,8000-8100".
func toPortRanges(list string) (ranges []structs.PortRange, _ error) {
	const field = "Node.ReservedResources.Networks.ReservedHostPorts"
	if len(list) > maxPortListBytes {
		return nil, structs.ErrInvalid.Withf("%s: longer than %d KiB", field, maxPortListBytes>>10)
	}
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		first, last, isRange := strings.Cut(item, "-")
		if !isRange {
			last = first
		}
		low, badLow := strconv.Atoi(strings.TrimSpace(first))
		high, badHigh := strconv.Atoi(strings.TrimSpace(last))
		if badLow != nil || badHigh != nil {
			return nil, structs.ErrInvalid.Withf(`%s: %s is not a port or a range such as "8000-8100"`, field, fieldpath.Quote(item))
		}
		ranges = append(ranges, structs.PortRange{Min: low, Max: high})
	}
	return ranges, nil
}

func fromPortRanges(ranges []structs.PortRange) string {
	return strings.Join(convert.List(ranges, func(r structs.PortRange) string {
		if r.Min == r.Max {
			return strconv.Itoa(r.Min)
		}
		return strconv.Itoa(r.Min) + "-" + strconv.Itoa(r.Max)
	}), ",")
}
