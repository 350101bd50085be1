package sim

import (
	"fmt"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/explain"
	"github.com/drover-sched/drover/structs"
)

// ExplainJob says what a job lacks, why, and what would help. It changes nothing.
func (c *Cluster) ExplainJob(req structs.ExplainRequest) (*structs.Explanation, error) {
	question, err := engine.NewQuestion(req)
	if err != nil {
		return nil, err
	}
	inquiry, err := c.engine.NewCase(question)
	if err != nil {
		return nil, err
	}
	return inquiry.Run()
}

// ApplySuggestion makes all the changes of a suggestion for a stored job, and only then lets the scheduler see them.
func (c *Cluster) ApplySuggestion(key structs.JobKey, s structs.Suggestion) error {
	key = key.OrDefault()
	job := c.State().Job(key)
	if job == nil {
		return key.NotFound()
	}
	if !c.held {
		c.Hold()
		defer c.Release()
	}
	for _, change := range s.Changes {
		if err := c.makeChange(job, change); err != nil {
			return err
		}
	}
	if !s.EditsJob() {
		return nil
	}
	edited, err := s.Apply(job)
	if err != nil {
		return err
	}
	return errorOf(c.SubmitJob(edited, structs.SubmitOptions{}))
}

// makeChange passes over an edit of the job.
func (c *Cluster) makeChange(job *structs.Job, change structs.Change) error {
	switch change.Kind {
	case structs.ChangeAddNodes:
		return c.addTwins(change.Name, change.Value)
	case structs.ChangeEligible:
		if c.State().Node(change.Name).Draining() {
			return errorOf(c.CancelDrain(change.Name, structs.CancelDrainOptions{MarkEligible: true}))
		}
		return errorOf(c.SetNodeEligibility(change.Name, structs.NodeEligible))
	case structs.ChangeEndWindow:
		return errorOf(c.EndWindow(change.Name))
	case structs.ChangeQuota:
		namespace := *c.State().Namespace(job.Namespace)
		namespace.Quota = change.Quota
		return errorOf(c.PutNamespace(namespace))
	case structs.ChangeMaxConcurrent:
		return c.setMaxConcurrent(structs.JobKey{Namespace: job.Namespace, ID: change.Name}, change.Value)
	case structs.ChangeRevert:
		return errorOf(c.RevertJob(structs.RevertRequest{Job: job.Key(), Version: uint64(change.Value)}))
	case structs.ChangePromote:
		return errorOf(c.PromoteDeployment(change.Name, structs.PromoteOptions{}))
	case structs.ChangeResumeDeployment:
		return errorOf(c.ResumeDeployment(change.Name))
	case structs.ChangeResumeEvals:
		config := c.State().SchedulerConfig()
		config.PauseEvals = false
		return errorOf(c.SetSchedulerConfig(config, structs.WriteOptions{}))
	case structs.ChangeRetry, structs.ChangeEvaluate:
		return errorOf(c.EvaluateJob(job.Key(), structs.EvaluateOptions{RetryFailed: change.Kind == structs.ChangeRetry}))
	}
	return nil
}

func (c *Cluster) setMaxConcurrent(key structs.JobKey, limit int) error {
	parent := c.State().Job(key)
	if parent == nil {
		return key.NotFound()
	}
	parent = parent.Copy()
	parent.MaxConcurrent = limit
	return errorOf(c.SubmitJob(parent, structs.SubmitOptions{}))
}

func (c *Cluster) addTwins(id string, count int) error {
	model := c.State().Node(id)
	if model == nil {
		return structs.ErrNotFound.Withf("node %q not found", id)
	}
	for n := 1; count > 0; n++ {
		if name := fmt.Sprintf("%s-%d", model.Name, n); c.State().Node(name) == nil {
			if err := c.AddNode(name, model.Twin(name)); err != nil {
				return err
			}
			count--
		}
	}
	return nil
}

// ExplainAllocation says why an allocation is on its node, and why it stopped.
func (c *Cluster) ExplainAllocation(id string) (*structs.AllocExplanation, error) {
	alloc := c.State().Allocation(id)
	if alloc == nil {
		return nil, structs.ErrNotFound.Withf("allocation %q not found", id)
	}
	return explain.Allocation(&c.State().View, alloc, structs.Veil{}), nil
}
