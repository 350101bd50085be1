package structs

import "slices"

// This file lists what a job may say that drover's agent does differently, or not at all.

func (c *checker) warnOfDifferencesInGroup(g *Group) {
	// A job file with such a mode is refused. A program may have nodes of its own that know it.
	if !slices.Contains([]string{"host", "bridge", "none"}, g.Network.Mode) {
		c.Enter("network")
		c.warn("mode", `drover's agent has only the modes "host", "bridge" and "none", and fails these tasks`)
		c.Leave()
	}
	if g.Disk.Migrate {
		c.Enter("ephemeral_disk")
		c.warn("migrate", "drover does not copy data between nodes, so it is kept only when the replacement lands on the same node")
		c.Leave()
	}
	c.warnOfConsul(g.Services)
}

func (c *checker) warnOfConsul(services []Service) {
	each(c, "service", services, func(s *Service) {
		if s.Provider == "consul" {
			c.warn("provider", `drover does not use Consul, the default provider, so this registers in drover's own catalog; write provider = "nomad" to say so`)
		}
	})
}
