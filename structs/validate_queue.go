package structs

func (c *checker) queueing(j *Job) {
	c.between("max_concurrent", j.MaxConcurrent, 0, maxConcurrent)
	if j.MaxConcurrent > 0 && !j.IsParent() && j.Origin == nil {
		c.failf("max_concurrent", "it caps a job's children, and this one has none; add a periodic or parameterized block, or remove it")
	}
	if j.Gang {
		c.gang(j)
	}
	if c.few("depends_on", len(j.DependsOn), maxListed) {
		c.dependencies(j)
	}
}

func (c *checker) gang(j *Job) {
	if j.Type.PerNode() {
		c.failf("gang", "a %s job runs on whatever nodes there are, so it is never whole; remove gang, or make it a service or batch job", j.Type)
	}
	for _, g := range j.Groups {
		if g != nil && g.Disruption != nil && (g.Disruption.MinAvailable != nil || g.Disruption.MaxUnavailable != nil) {
			c.failf("gang", "a gang that cannot be whole runs nothing, which contradicts the disruption budget of group %s; keep one of them", quote(g.Name))
			return
		}
	}
}

func (c *checker) dependencies(j *Job) {
	var ids seen[string]
	for _, d := range j.DependsOn {
		c.EnterLabelled("depends_on", d.Job)
		c.name("", d.Job)
		if d.Job == j.ID {
			c.failf("", "the job would wait for itself, in the cycle %.64s -> %.64s", j.ID, j.ID)
		} else if ids.again(d.Job) {
			c.failf("", "another block names this job; keep one")
		}
		oneOf(c, "until", d.Until, UntilHealthy, UntilStarted, UntilComplete)
		atLeast(c, "timeout", d.Timeout, 0)
		c.Leave()
	}
}

func (c *checker) quota(q Quota) {
	c.Enter("quota")
	defer c.Leave()
	for _, limit := range [...]struct {
		field string
		given *int
	}{{"cpu", q.CPU}, {"memory", q.MemoryMB}, {"allocations", q.Allocations}, {"devices", q.Devices}} {
		if limit.given != nil {
			c.between(limit.field, *limit.given, 0, maxQuota)
		}
	}
}
