package engine

import (
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// DryRun plans a job that is not stored.
type DryRun struct {
	fleet  *scheduler.Fleet
	input  scheduler.Input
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
	return &DryRun{e.syncedFleet(), e.plannableInput(job.Key(), job), report}, nil
}

// Run says what submitting the job would do. Like [Task.Run], it does not touch the engine.
func (d *DryRun) Run() (*structs.DryRun, error) {
	var result *scheduler.Result
	if failure := survive(func() { result = d.fleet.Schedule(d.input) }); failure != nil {
		return nil, failure
	}
	d.report.Changes, d.report.Failures, d.report.Steps = result.Changes, result.Failures, result.Steps(d.fleet)
	return &d.report, nil
}
