package bench

import "context"

func (t *trial) live(ctx context.Context) error {
	return t.onCluster(ctx, func(c *cluster) error {
		jobs, err := c.prepareServices(t.scaled(bulkJobs))
		if err != nil {
			return err
		}
		if _, err := c.watch(c.turnHealthy); err != nil {
			return err
		}
		cpu := c.server.cpuClock()
		placing, err := c.schedule("placing", jobs...)
		if err != nil {
			return err
		}
		deploying, err := c.awaitDeployments(0, jobs...)
		if err != nil {
			return err
		}
		t.result.add("", seconds("all placed", placing), seconds("all deployments successful", placing+deploying))
		t.result.add("", c.server.footprint(cpu)...)
		return c.audit(jobs, healthyAt(0))
	})
}
