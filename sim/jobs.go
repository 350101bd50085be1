package sim

import (
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/structs"
)

// SubmitJob creates a job or a new version of it.
func (c *Cluster) SubmitJob(job *structs.Job, options structs.SubmitOptions) (structs.Receipt, error) {
	submission, err := engine.NewSubmission(job, options)
	if err != nil {
		return structs.Receipt{}, err
	}
	return c.settled(c.engine.SubmitJob(submission))
}

// PlanJob says what submitting a job would do.
func (c *Cluster) PlanJob(job *structs.Job, options structs.SubmitOptions) (*structs.DryRun, error) {
	submission, err := engine.NewSubmission(job, options)
	if err != nil {
		return nil, err
	}
	trial, err := c.engine.NewDryRun(submission)
	if err != nil {
		return nil, err
	}
	return trial.Run()
}

// StopJob stops all of a job's allocations.
func (c *Cluster) StopJob(key structs.JobKey, options structs.StopOptions) (structs.Receipt, error) {
	return c.settled(c.engine.StopJob(key, options))
}

// ScaleJob changes the count of one group.
func (c *Cluster) ScaleJob(req structs.ScaleRequest) (structs.Receipt, error) {
	return c.settled(c.engine.ScaleJob(req))
}

// EvaluateJob evaluates a job as it is, and may retry its failed allocations at once.
func (c *Cluster) EvaluateJob(key structs.JobKey, options structs.EvaluateOptions) (structs.Receipt, error) {
	return c.settled(c.engine.EvaluateJob(key, options.RetryFailed))
}

// StopAllocation stops an allocation, and has it replaced.
func (c *Cluster) StopAllocation(id string, options structs.StopAllocationOptions) (structs.Receipt, error) {
	return c.settled(c.engine.StopAllocation(id, options))
}

// RevertJob makes an earlier version of a job its next.
func (c *Cluster) RevertJob(req structs.RevertRequest) (structs.Receipt, error) {
	return c.settled(c.engine.RevertJob(req))
}

// SetJobStability says whether auto_revert may go back to a version.
func (c *Cluster) SetJobStability(req structs.StabilityRequest) (structs.Receipt, error) {
	return c.settled(c.engine.SetJobStability(req))
}

// DispatchJob starts a child of a parameterized job.
func (c *Cluster) DispatchJob(req structs.DispatchRequest) (structs.Receipt, error) {
	return c.settled(c.engine.DispatchJob(req))
}

// LaunchJob starts a child of a periodic job now.
func (c *Cluster) LaunchJob(key structs.JobKey) (structs.Receipt, error) {
	return c.settled(c.engine.LaunchJob(key))
}
