package engine

import "github.com/drover-sched/drover/structs"

// DryRun is a task for a job that is not stored.
type DryRun struct {
	task   *Task
	report structs.DryRun
}

// Check returns the warnings that submitting a job would give, or the error.
func (e *Engine) Check(s *Submission) ([]structs.Problem, error) {
	_, warnings, err := e.admit(s)
	return warnings, err
}

// NewDryRun prepares to try a job out. Like a task, it must have run before the next is made.
func (e *Engine) NewDryRun(s *Submission) (*DryRun, error) {
	job, warnings, err := e.admit(s)
	if err != nil {
		return nil, err
	}
	report := structs.DryRun{Job: job, Current: e.state.Job(job.Key()), Warnings: warnings, NextLaunch: e.nextLaunch(job)}
	return &DryRun{e.newTask(job.Key(), job), report}, nil
}

// Run says what submitting the job would do. Like [Task.Run], it does not touch the engine.
func (d *DryRun) Run() (*structs.DryRun, error) {
	t := d.task
	if t.Run(); t.panic != nil {
		return nil, t.Err()
	}
	d.report.Changes, d.report.Failures, d.report.Steps = t.result.Changes, t.result.Failures, t.result.Steps(t.fleet)
	return &d.report, nil
}
