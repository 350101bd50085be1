package structs

// This file lists what a job may say that this release does not act on. Each
// entry goes when its feature arrives.

func (c *checker) warnUnsupportedInGroup(g *Group) {
	if g.Network.Mode != "host" {
		c.Enter("network")
		c.warn("mode", "drover's agent has only the host network, and fails these tasks")
		c.Leave()
	}
	c.warnUnsupportedServices(g.Services)
}

func (c *checker) warnUnsupportedInTask(t *Task) {
	c.warnUnsupportedServices(t.Services)
	if len(t.Templates) > 0 {
		c.warn("template", "drover's agent does not render templates, and fails this task")
	}
	if len(t.Artifacts) > 0 {
		c.warn("artifact", "drover's agent does not download artifacts, and fails this task")
	}
	if len(t.VolumeMounts) > 0 {
		c.warn("volume_mount", "drover's agent does not mount volumes, and fails this task; it can use the volume by its path on the node")
	}
}

func (c *checker) warnUnsupportedServices(services []Service) {
	if len(services) > 0 {
		c.warn("service", "this release does not register services or run their checks")
	}
}
