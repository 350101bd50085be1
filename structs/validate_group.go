package structs

import "strings"

func (c *checker) group(kind JobType, g *Group) {
	c.name("", g.Name)
	if kind == JobTypeSystem && g.Count > 1 {
		c.failf("count", "%d is too many: a system job runs one allocation on each node; remove count", g.Count)
	} else {
		c.between("count", g.Count, 0, maxJobCount)
	}
	atLeast(c, "shutdown_delay", g.ShutdownDelay, 0)
	atLeast(c, "max_run_duration", g.MaxRunDuration, 0)
	if g.MaxRunDuration > 0 && !kind.RunsOnce() {
		c.failf("max_run_duration", "a %s job is meant to keep running; remove this, or make it a batch job", kind)
	}
	c.constraints(g.Constraints, onGroups)
	c.preferences(kind, g.Affinities, g.Spreads)
	c.policies(kind, g)
	c.Enter("ephemeral_disk")
	c.between("size", g.Disk.SizeMB, minDiskMB, maxDiskMB)
	c.Leave()

	// Tasks and services look up ports, volumes and each other, so those are bounded first.
	if c.few("task", len(g.Tasks), maxTasks) && c.few("port", len(g.Network.Ports), maxPorts) &&
		c.few("volume", len(g.Volumes), maxListed) {
		c.network(&g.Network)
		c.volumes(kind, g)
		c.services(g, nil, g.Services)
		c.tasks(kind, g)
	}
}

func (c *checker) tasks(kind JobType, g *Group) {
	if len(g.Tasks) == 0 {
		c.failf("", "missing a task; add a task block")
	}
	var names seen[string]
	var leader *Task
	for i, t := range g.Tasks {
		if t == nil {
			c.failf("task", "entry %d is nil; remove it", i+1)
			continue
		}
		c.EnterLabelled("task", t.Name)
		if names.again(t.Name) {
			c.failf("", "another task of the group has this name; rename one")
		}
		if t.Leader && leader != nil {
			c.failf("leader", "task %s is the leader already; a group has only one", quote(leader.Name))
		} else if t.Leader {
			leader = t
		}
		c.task(kind, g, t)
		c.Leave()
	}
}

func (c *checker) network(n *Network) {
	c.Enter("network")
	defer c.Leave()
	if name := n.Hostname; name != "" && (len(name) > 255 || name[0] == '.' || strings.Contains(name, "..")) {
		c.failf("hostname", `%s is not a DNS name such as "web.example"`, quote(name))
	}
	type place struct {
		network string
		port    int
	}
	var labels seen[string]
	var statics seen[place]
	for _, p := range n.Ports {
		c.EnterLabelled("port", p.Label)
		if labels.again(p.Label) {
			c.failf("", "another port of the group has this label; rename one")
		}
		c.between("static", p.Static, 0, maxPort)
		c.between("to", p.To, -1, maxPort)
		if p.Static > 0 && statics.again(place{p.HostNetwork, p.Static}) && !p.IgnoreCollision {
			c.failf("static", "another port of the group takes %d; use a different number", p.Static)
		}
		if p.IgnoreCollision && n.Mode != "host" {
			c.failf("ignore_collision", `ports cannot be shared in mode %s; use mode "host"`, quote(n.Mode))
		}
		c.Leave()
	}
}

func (c *checker) volumes(kind JobType, g *Group) {
	var names seen[string]
	for _, v := range g.Volumes {
		c.EnterLabelled("volume", v.Name)
		c.name("", v.Name)
		if names.again(v.Name) {
			c.failf("", "another volume of the group has this name; rename one")
		}
		if v.Source == "" {
			c.failf("source", "missing a source; give the name of a host volume")
		}
		oneOf(c, "access_mode", v.AccessMode, "", AccessReaderOnly, AccessWriter, AccessSingleWriter, AccessMultiWriter)
		if v.AccessMode == AccessReaderOnly && !v.ReadOnly {
			c.failf("access_mode", "%q needs read_only = true", v.AccessMode)
		}
		switch {
		case !v.PerAlloc:
		case kind.PerNode():
			c.failf("per_alloc", "the allocations of a %s job are not numbered; remove per_alloc", kind)
		case v.Sticky:
			c.failf("per_alloc", "a volume cannot be both per_alloc and sticky; keep one")
		case g.Update != nil && g.Update.Canary > 0:
			c.failf("per_alloc", "a canary would need the volume of the allocation it replaces; remove per_alloc or canary")
		}
		c.Leave()
	}
}
