package scheduler

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// claimer picks the ports, cores, devices and custom resources for one allocation on one node.
// Its methods return the exhausted dimension, or "" on success.
type claimer struct {
	node   *structs.Node
	used   structs.Usage
	claims structs.Claims
	own    map[hostPort]bool // the ports in claims
}

type hostPort struct {
	ip   string
	port int
}

func (c *claimer) claimAll(r *request, seed uint32) string {
	if lacks := c.claimPorts(r.group.Network.Ports, seed, r.fallsBackTo); lacks != "" {
		return lacks
	}
	if !c.claimDevices(r.devices, new(maxDeviceChoices)) {
		return "devices: no devices match request"
	}
	if lacks := c.claimCores(r.group.Tasks); lacks != "" {
		return lacks
	}
	return c.claimCustom(r)
}

// addressFor returns the IP on which a node would give a port, or "".
func addressFor(node *structs.Node, port structs.Port) string {
	network, _ := node.Resolve(port.HostNetwork)
	for _, address := range node.Addresses {
		if address.Network == network {
			return address.IP
		}
	}
	return ""
}

// claimPorts settles the static ports first, so that no dynamic one takes theirs, and then
// those that are kept from the allocation that it may fall back to, which is nil if there is none.
func (c *claimer) claimPorts(ports []structs.Port, seed uint32, old *structs.Allocation) string {
	c.claims.Ports = slices.Grow(c.claims.Ports, len(ports))
	if len(ports) > 1 {
		c.own = make(map[hostPort]bool, len(ports))
	}
	for _, port := range ports {
		ip := addressFor(c.node, port)
		if port.Static != 0 && !port.IgnoreCollision && !c.portFree(ip, port.Static) {
			return fmt.Sprintf("network: reserved port collision %s=%d", port.Label, port.Static)
		}
		c.claims.Ports = append(c.claims.Ports, structs.PortClaim{
			Label: port.Label, IP: ip, Port: port.Static, To: port.To, Shared: port.IgnoreCollision && port.Static != 0,
		})
		c.take(ip, port.Static)
	}
	for i := range c.claims.Ports {
		if claim := &c.claims.Ports[i]; claim.Port == 0 && old != nil {
			claim.Port = c.inheritedPort(old, claim)
			c.take(claim.IP, claim.Port)
		}
	}
	return c.claimDynamicPorts(seed)
}

func (c *claimer) claimDynamicPorts(seed uint32) string {
	// Starting at a seed keeps a port that was just given up from being the next one given out.
	offset := int(seed >> 1)
	for i := range c.claims.Ports {
		if claim := &c.claims.Ports[i]; claim.Port == 0 {
			if claim.Port = c.dynamicPort(claim.IP, offset); claim.Port == 0 {
				return "network: dynamic port selection failed"
			}
			c.take(claim.IP, claim.Port)
			offset = claim.Port + 1 - c.node.DynamicPorts.Min
		}
	}
	return ""
}

func (c *claimer) take(ip string, port int) {
	if c.own != nil {
		c.own[hostPort{ip, port}] = true
	}
}

// dynamicPort returns the first free port from an offset into the node's range, or 0.
func (c *claimer) dynamicPort(ip string, offset int) int {
	span := c.node.DynamicPorts
	count := span.Max - span.Min + 1
	for i := range count {
		if port := span.Min + (offset+i)%count; c.portFree(ip, port) {
			return port
		}
	}
	return 0
}

func (c *claimer) portFree(ip string, port int) bool {
	reserved := func(r structs.PortRange) bool { return r.Min <= port && port <= r.Max }
	return !c.used.HoldsPort(ip, port) && !c.own[hostPort{ip, port}] && !slices.ContainsFunc(c.node.ReservedPorts, reserved)
}

func (c *claimer) claimCores(tasks []*structs.Task) string {
	var free []int
	for _, task := range tasks {
		count := task.Resources.Cores
		if count == 0 {
			continue
		}
		if c.claims.Cores == nil {
			free = slices.DeleteFunc(slices.Clone(c.node.ReservableCores), c.used.HoldsCore)
		}
		if len(free) < count {
			return "cores"
		}
		c.claims.Cores = append(c.claims.Cores, structs.CoreClaim{Task: task.Name, IDs: slices.Clone(free[:count])})
		free = free[count:]
	}
	return ""
}
