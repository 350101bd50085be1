package sim

import "github.com/drover-sched/drover/structs"

// CollectGarbage forgets all that has ended and is no longer needed.
func (c *Cluster) CollectGarbage() {
	c.engine.CollectGarbage()
	c.settle()
}

// PutNamespace creates or updates a namespace.
func (c *Cluster) PutNamespace(namespace structs.Namespace) (structs.Receipt, error) {
	return c.settled(c.engine.PutNamespace(namespace))
}

// PutNodePool creates or updates a node pool.
func (c *Cluster) PutNodePool(pool structs.NodePool) (structs.Receipt, error) {
	return c.settled(c.engine.PutNodePool(pool))
}

// SetSchedulerConfig replaces the scheduler configuration.
func (c *Cluster) SetSchedulerConfig(config structs.SchedulerConfig, options structs.WriteOptions) (structs.Receipt, error) {
	return c.settled(c.engine.SetSchedulerConfig(config, options.IfModifyIndex))
}
