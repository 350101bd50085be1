package sim

import "github.com/drover-sched/drover/structs"

// PromoteDeployment promotes the canaries of some groups, or with none of all.
func (c *Cluster) PromoteDeployment(id string, options structs.PromoteOptions) (structs.Receipt, error) {
	return c.settled(c.engine.PromoteDeployment(id, options.Groups))
}

// PauseDeployment stops a deployment from replacing any more, and stops its deadlines.
func (c *Cluster) PauseDeployment(id string) (structs.Receipt, error) {
	return c.settled(c.engine.PauseDeployment(id, true))
}

// ResumeDeployment undoes PauseDeployment.
func (c *Cluster) ResumeDeployment(id string) (structs.Receipt, error) {
	return c.settled(c.engine.PauseDeployment(id, false))
}

// FailDeployment fails a deployment.
func (c *Cluster) FailDeployment(id string) (structs.Receipt, error) {
	return c.settled(c.engine.FailDeployment(id))
}

// SetAllocationHealth judges members of a deployment in place of their nodes.
func (c *Cluster) SetAllocationHealth(id string, verdicts structs.HealthVerdicts) (structs.Receipt, error) {
	return c.settled(c.engine.SetAllocationHealth(id, verdicts))
}
