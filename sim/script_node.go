package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// editNode returns a node's spec, as it is or as a new one has it, with the
// changes that the words make.
func (p *Player) editNode(id string, w *words) structs.NodeSpec {
	spec := structs.NodeSpec{
		Capacity: structs.Size{CPU: 4000, MemoryMB: 8192, DiskMB: 100_000}, ReservableCores: []int{0, 1, 2, 3},
		Drivers: map[string]structs.DriverStatus{"raw_exec": {Detected: true, Healthy: true}},
	}
	if known := p.cluster.State().Node(id); known != nil {
		spec = known.Copy().NodeSpec
	}
	setText(w, "dc", &spec.Datacenter)
	setText(w, "pool", &spec.Pool)
	setText(w, "class", &spec.Class)
	w.setInt("cpu", &spec.Capacity.CPU)
	w.setInt("memory", &spec.Capacity.MemoryMB)
	w.setInt("disk", &spec.Capacity.DiskMB)
	w.setInt("reserved_memory", &spec.Reserved.MemoryMB)
	w.setInt("max_allocs", &spec.MaxAllocs)
	w.setInt("max_port", &spec.DynamicPorts.Max)
	w.setCustom(&spec.Custom)
	spec.Meta, spec.Attributes = orEmpty(spec.Meta), orEmpty(spec.Attributes)
	w.prefixed("meta", spec.Meta)
	w.prefixed("attr", spec.Attributes)
	if name, found := w.option("driver"); found {
		spec.Drivers[name] = structs.DriverStatus{Detected: true, Healthy: true}
	}
	setList(w, "network", &spec.Addresses, func(parts []string) structs.NodeAddress {
		return structs.NodeAddress{Network: parts[0], IP: part(parts, 1, "127.0.0.1")}
	})
	setList(w, "gpu", &spec.Devices, w.parseGPUs)
	var volumes [][]string
	setList(w, "volume", &volumes, slices.Clone)
	spec.HostVolumes = orEmpty(spec.HostVolumes)
	for _, parts := range volumes {
		spec.HostVolumes[parts[0]] = structs.HostVolume{Path: "/srv/" + parts[0], ReadOnly: slices.Contains(parts, "ro")}
	}
	return spec
}

func orEmpty[V any](m map[string]V) map[string]V {
	own := map[string]V{}
	maps.Copy(own, m)
	return own
}

// parseGPUs reads model:count:memory.
func (w *words) parseGPUs(parts []string) structs.DeviceGroup {
	group := structs.DeviceGroup{
		Model:      structs.DeviceModel{Vendor: "acme", Type: "gpu", Name: parts[0]},
		Attributes: map[string]string{"memory": part(parts, 2, "8GiB")},
	}
	for i := range min(w.integer(part(parts, 1, "1")), 64) {
		group.Instances = append(group.Instances, structs.Device{ID: fmt.Sprintf("%s-%d", parts[0], i), Healthy: true})
	}
	return group
}
