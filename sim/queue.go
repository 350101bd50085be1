package sim

import "github.com/drover-sched/drover/structs"

// Queue returns the jobs that wait, in order.
func (c *Cluster) Queue() *structs.Queue { return c.engine.Queue()() }

// Rebalance moves the allocations of services that have a better place to go.
func (c *Cluster) Rebalance(req structs.RebalanceRequest) (*structs.Rebalance, error) {
	trial, err := c.engine.NewRebalanceTrial(req)
	if err != nil {
		return nil, err
	}
	planned, err := trial.Run()
	if err != nil || req.DryRun {
		return planned, err
	}
	defer c.settle()
	return c.engine.StartRebalance(req, planned), nil
}
