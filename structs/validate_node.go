package structs

import (
	"net/netip"
	"strings"
	"unicode"
)

// Validate returns an [*Error] of kind [ErrInvalid] that lists the problems in
// what the node says of itself, or nil. Call [Node.SetDefaults] first.
func (n *Node) Validate() error {
	if n == nil {
		return ErrInvalid.Withf("missing node")
	}
	var c checker
	if c.fits("", &n.NodeSpec, maxNodeBytes) {
		c.nodeIdentity(n)
		c.nodeResources(n)
		c.nodeNetwork(n)
		c.nodeDevices(n.Devices)
		c.few("attributes", len(n.Attributes), maxNodeEntries)
		c.few("meta", len(n.Meta), maxNodeEntries)
		c.few("drivers", len(n.Drivers), maxNodeEntries)
		c.few("host_volume", len(n.HostVolumes), maxNodeEntries)
	}
	return c.verdict("node", n.ID)
}

func (c *checker) nodeIdentity(n *Node) {
	c.id("id", n.ID)
	if n.Name != n.ID {
		c.name("name", n.Name)
	}
	c.name("datacenter", n.Datacenter)
	if strings.Contains(n.Datacenter, "*") {
		c.failf("datacenter", "%s has a *, which jobs use as a wildcard; remove it", quote(n.Datacenter))
	}
	if n.Class != "" {
		c.name("node_class", n.Class)
	}
	c.poolName("node_pool", n.Pool)
	if n.Pool == AllNodePools {
		c.failf("node_pool", "%q stands for every pool, so no node can join it; use %q or a pool of your own", n.Pool, DefaultNodePool)
	}
}

// id checks text that must serve as one step of a URL's path.
func (c *checker) id(field, id string) {
	unfit := func(r rune) bool {
		return r == '/' || r == '\\' || r == ' ' || r == unicode.ReplacementChar || !unicode.IsPrint(r)
	}
	if id == "" || id == "." || id == ".." || len(id) > maxShortNameBytes || strings.ContainsFunc(id, unfit) {
		c.failf(field, "%s is not an ID; use a UUID, or up to %d printable bytes without spaces or slashes", quote(id), maxShortNameBytes)
	}
}

func (c *checker) nodeResources(n *Node) {
	c.size("resources", n.Capacity, Size{maxCPU, maxMemoryMB, maxDiskMB})
	c.size("reserved", n.Reserved, Size{max(n.Capacity.CPU, 0), max(n.Capacity.MemoryMB, 0), max(n.Capacity.DiskMB, 0)})
	c.custom("custom_resources", n.Custom, 0)
	atLeast(c, "node_max_allocs", n.MaxAllocs, 0)
	c.between("total_cores", n.TotalCores, 0, maxCores)
	var cores seen[int]
	for _, id := range n.ReservableCores {
		c.between("reservable_cores", id, 0, maxCores-1)
		if cores.again(id) {
			c.failf("reservable_cores", "core %d is listed twice; list it once", id)
		}
	}
}

func (c *checker) size(block string, size, limit Size) {
	c.Enter(block)
	c.between("cpu", size.CPU, 0, limit.CPU)
	c.between("memory", size.MemoryMB, 0, limit.MemoryMB)
	c.between("disk", size.DiskMB, 0, limit.DiskMB)
	c.Leave()
}

func (c *checker) nodeNetwork(n *Node) {
	if c.few("host_network", len(n.Addresses), maxNodeEntries) {
		for _, address := range n.Addresses {
			if _, err := netip.ParseAddr(address.IP); err != nil {
				c.EnterLabelled("host_network", address.Network)
				c.failf("", `%s is not an IP address such as "10.0.0.7"`, quote(address.IP))
				c.Leave()
			}
		}
	}
	c.portRange("dynamic_ports", n.DynamicPorts)
	if c.few("reserved_ports", len(n.ReservedPorts), maxNodeEntries) {
		for _, ports := range n.ReservedPorts {
			c.portRange("reserved_ports", ports)
		}
	}
}

func (c *checker) portRange(field string, ports PortRange) {
	if ports.Min < 1 || ports.Max < ports.Min || ports.Max > maxPort {
		c.failf(field, "%d-%d is not a range of ports; use 1 to %d, the lower first", ports.Min, ports.Max, maxPort)
	}
}

func (c *checker) nodeDevices(groups []DeviceGroup) {
	type instance struct {
		model DeviceModel
		id    string
	}
	var instances seen[instance]
	total := 0
	for _, group := range groups {
		c.EnterLabelled("device", group.Model.String())
		if group.Model.Type == "" {
			c.failf("type", `missing a type; give one such as "gpu"`)
		}
		for _, device := range group.Instances {
			if device.ID == "" || instances.again(instance{group.Model, device.ID}) {
				c.failf("id", "%s is empty or repeated; give each device its own ID", quote(device.ID))
			}
		}
		c.Leave()
		total += max(1, len(group.Instances))
	}
	c.few("device", total, maxDevices)
}
