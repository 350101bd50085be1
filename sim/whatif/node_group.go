package whatif

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"

	"github.com/drover-sched/drover/structs"
)

const (
	maxEntries    = 5_000_000 // cores, devices, attributes and the like, of all a file's nodes
	maxParts      = 4096      // cores, or devices, of one
	defaultDiskMB = 100_000
)

// nodeGroup is a nodes block.
type nodeGroup struct {
	Count      int    `hcl:"count,optional"`
	CPU        int    `hcl:"cpu"`
	MemoryMB   int    `hcl:"memory"`
	DiskMB     int    `hcl:"disk,optional"`
	Cores      int    `hcl:"cores,optional"`
	MaxAllocs  int    `hcl:"max_allocs,optional"`
	Datacenter string `hcl:"datacenter,optional"`
	Pool       string `hcl:"pool,optional"`
	Class      string `hcl:"class,optional"`

	Drivers      []string          `hcl:"drivers,optional"`
	HostVolumes  []string          `hcl:"host_volumes,optional"`
	HostNetworks []string          `hcl:"host_networks,optional"`
	Attributes   map[string]string `hcl:"attributes,optional"`
	Meta         *hcl.Attribute    `hcl:"meta"`
	Custom       map[string]int    `hcl:"custom_resources,optional"`

	Reserved *struct {
		CPU      int `hcl:"cpu,optional"`
		MemoryMB int `hcl:"memory,optional"`
		DiskMB   int `hcl:"disk,optional"`
	} `hcl:"reserved,block"`
	Devices []deviceBlock `hcl:"device,block"`
}

type deviceBlock struct {
	Model      string            `hcl:"model,label"`
	Count      *int              `hcl:"count"`
	Attributes map[string]string `hcl:"attributes,optional"`
	At         hcl.Range         `hcl:",def_range"`
}

func (w *world) addNodes(b block) error {
	g := nodeGroup{Count: 1, DiskMB: defaultDiskMB}
	name, err := b.decode("NAME", &g)
	if err != nil {
		return err
	}
	if g.Count < 1 || g.Count > maxNodes-w.added {
		return b.faultf("count", "count is %d; a group has at least 1 node, and a file at most %d", g.Count, maxNodes)
	}
	dealt, diags := readMeta(g.Meta)
	spec, err := g.spec(b)
	if err = cmp.Or(firstOf(diags), err); err != nil {
		return err
	}
	if w.entries += g.Count * (entriesOf(spec) + len(dealt)); w.entries > maxEntries {
		return b.faultf("count", "the nodes have more than the limit of %d cores, devices and attributes in all", maxEntries)
	}
	for i := range g.Count {
		// Padded, so that names sort as they are numbered.
		spec.Name = fmt.Sprintf("%s-%0*d", name, len(strconv.Itoa(g.Count)), i+1)
		spec.Attributes["unique.hostname"] = spec.Name
		for key, values := range dealt {
			spec.Meta[key] = values[i%len(values)]
		}
		if err := w.AddNode(spec.Name, spec); err != nil {
			return b.locate(err)
		}
	}
	w.added += g.Count
	return w.ctx.Err()
}

func entriesOf(spec structs.NodeSpec) int {
	count := len(spec.ReservableCores) + len(spec.Attributes) + len(spec.Drivers) + len(spec.HostVolumes) + len(spec.Addresses) + len(spec.Custom)
	for _, group := range spec.Devices {
		count += len(group.Instances) + len(group.Attributes)
	}
	return count
}

func (g *nodeGroup) spec(b block) (structs.NodeSpec, error) {
	spec := structs.NodeSpec{
		Datacenter: g.Datacenter, Pool: g.Pool, Class: g.Class, MaxAllocs: g.MaxAllocs, Custom: g.Custom,
		Capacity: structs.Size{CPU: g.CPU, MemoryMB: g.MemoryMB, DiskMB: g.DiskMB},
		Meta:     map[string]string{}, Attributes: map[string]string{"kernel.name": "linux", "cpu.arch": "amd64"},
		Drivers: map[string]structs.DriverStatus{}, HostVolumes: map[string]structs.HostVolume{},
		Addresses: []structs.NodeAddress{{Network: structs.DefaultHostNetwork, IP: "10.0.0.1"}},
	}
	if g.Reserved != nil {
		spec.Reserved = structs.Size(*g.Reserved)
	}
	if g.Drivers == nil {
		g.Drivers = []string{"docker", "exec", "podman", "raw_exec"}
	}
	for _, name := range g.Drivers {
		spec.Drivers[name], spec.Attributes["driver."+name] = structs.DriverStatus{Detected: true, Healthy: true}, "1"
	}
	maps.Copy(spec.Attributes, g.Attributes)
	for _, name := range g.HostVolumes {
		spec.HostVolumes[name] = structs.HostVolume{Path: "/srv/" + name}
	}
	for i, name := range g.HostNetworks {
		spec.Addresses = append(spec.Addresses, structs.NodeAddress{Network: name, IP: fmt.Sprintf("10.%d.%d.2", i/256, i%256)})
	}
	if g.Cores < 0 || g.Cores > maxParts {
		return spec, b.faultf("cores", "cores is %d, and must be from 0 to %d", g.Cores, maxParts)
	}
	for id := range g.Cores {
		spec.ReservableCores = append(spec.ReservableCores, id)
	}
	room := maxParts
	for _, device := range g.Devices {
		group, diags := device.group(room)
		if diags != nil {
			return spec, firstOf(diags)
		}
		spec.Devices, room = append(spec.Devices, group), room-len(group.Instances)
	}
	return spec, nil
}

func (d deviceBlock) group(room int) (group structs.DeviceGroup, _ hcl.Diagnostics) {
	parts, count := strings.SplitN(d.Model, "/", 3), *cmp.Or(d.Count, new(1))
	if len(parts) < 3 {
		return group, fault(d.At, `%q is not VENDOR/TYPE/MODEL, such as "nvidia/gpu/A100"`, d.Model)
	}
	if count < 1 || count > room {
		return group, fault(d.At, "count is %d; a device block has at least 1, and a node at most %d", count, maxParts)
	}
	group = structs.DeviceGroup{Model: structs.DeviceModel{Vendor: parts[0], Type: parts[1], Name: parts[2]}, Attributes: d.Attributes}
	for i := range count {
		group.Instances = append(group.Instances, structs.Device{ID: strconv.Itoa(maxParts - room + i), Healthy: true})
	}
	return group, nil
}

// readMeta returns, for each key, the values that the nodes take in turn.
func readMeta(meta *hcl.Attribute) (map[string][]string, hcl.Diagnostics) {
	if meta == nil {
		return nil, nil
	}
	pairs, diags := hcl.ExprMap(meta.Expr)
	dealt := map[string][]string{}
	for _, pair := range pairs {
		var key string
		diags = diags.Extend(gohcl.DecodeExpression(pair.Key, nil, &key))
		items, notList := hcl.ExprList(pair.Value)
		if notList != nil {
			items = []hcl.Expression{pair.Value}
		} else if len(items) == 0 {
			diags = diags.Extend(fault(pair.Value.Range(), "the list for %q is empty; give the values that the nodes take in turn", key))
		}
		dealt[key] = make([]string, len(items))
		for i, item := range items {
			diags = diags.Extend(gohcl.DecodeExpression(item, nil, &dealt[key][i]))
		}
	}
	return dealt, diags
}
