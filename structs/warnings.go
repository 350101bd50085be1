package structs

// This file lists what a job may say that this release does not act on. Each
// entry goes when its feature arrives.

// refuseUnsupported refuses the jobs that it would be wrong to run at once.
func (c *checker) refuseUnsupported(j *Job) {
	if j.Periodic != nil {
		c.failf("periodic", "this release cannot launch jobs on a schedule; remove the block, and submit the job each time it should run")
	}
	if j.Parameterized != nil {
		c.failf("parameterized", "this release cannot dispatch jobs; remove the block, and pass the values as variables")
	}
}

func (c *checker) warnUnsupportedInGroup(g *Group) {
	if g.Update != nil && g.Update.MaxParallel > 0 && *g.Update != defaultUpdate {
		c.warn("update", "this release has no rolling updates or canaries: a new version replaces every allocation at once")
	}
	if g.Migrate != nil && *g.Migrate != defaultMigrate {
		c.warn("migrate", "this release does not drain nodes, so the block has no effect")
	}
	if g.Disconnect != nil && *g.Disconnect != (DisconnectPolicy{Reconcile: KeepBestScore}) {
		c.warn("disconnect", "this release does not wait for a silent node: its allocations are lost and replaced once it is down")
	}
	if g.MaxRunDuration > 0 {
		c.warn("max_run_duration", "this release does not enforce it: allocations run until they end")
	}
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
