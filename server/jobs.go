package server

import (
	"context"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/structs"
)

// SubmitJob creates a job or a new version of it, and has it evaluated. The
// same job again makes no new version. The server keeps a copy, not the job.
func (s *Server) SubmitJob(ctx context.Context, job *structs.Job, options structs.SubmitOptions) (structs.Receipt, error) {
	submission, err := engine.NewSubmission(job, options)
	if err != nil {
		return structs.Receipt{}, err
	}
	return write(ctx, s, func(e *engine.Engine) (structs.Receipt, error) { return e.SubmitJob(submission) })
}

// ValidateJob returns the warnings that submitting a job would give, or the error.
func (s *Server) ValidateJob(ctx context.Context, job *structs.Job) ([]structs.Problem, error) {
	submission, err := engine.NewSubmission(job, structs.SubmitOptions{})
	if err != nil {
		return nil, err
	}
	return write(ctx, s, func(e *engine.Engine) ([]structs.Problem, error) { return e.Check(submission) })
}

// PlanJob says what submitting a job would do, and changes nothing.
func (s *Server) PlanJob(ctx context.Context, job *structs.Job, options structs.SubmitOptions) (*structs.DryRun, error) {
	submission, err := engine.NewSubmission(job, options)
	if err != nil {
		return nil, err
	}
	t, err := s.currentTerm()
	if err != nil {
		return nil, err
	}
	report, index, err := t.dryRun(submission)
	if failure := t.awaitCommit(ctx, index); failure != nil {
		return nil, failure
	}
	return report, err
}

// dryRun also returns the index of the state that its answer rests on.
func (t *term) dryRun(submission *engine.Submission) (report *structs.DryRun, index uint64, refusal error) {
	t.planning.Lock()
	defer t.planning.Unlock()
	var trial *engine.DryRun
	err := t.step(func(e *engine.Engine) {
		trial, refusal = e.NewDryRun(submission)
		index = e.Index()
	})
	if err != nil {
		return nil, 0, err
	}
	if refusal == nil {
		report, refusal = trial.Run()
	}
	return report, index, refusal
}

// StopJob stops all of a job's allocations. Submitting it again starts it afresh.
func (s *Server) StopJob(ctx context.Context, key structs.JobKey, options structs.StopOptions) (structs.Receipt, error) {
	return write(ctx, s, func(e *engine.Engine) (structs.Receipt, error) { return e.StopJob(key, options) })
}

// ScaleJob makes a version of a job with the count of one group changed.
func (s *Server) ScaleJob(ctx context.Context, req structs.ScaleRequest) (structs.Receipt, error) {
	return write(ctx, s, func(e *engine.Engine) (structs.Receipt, error) { return e.ScaleJob(req) })
}

// EvaluateJob has a job evaluated as it is. With retryFailed, its failed
// allocations are rescheduled at once, unless their policy allows no attempt.
func (s *Server) EvaluateJob(ctx context.Context, key structs.JobKey, retryFailed bool) (structs.Receipt, error) {
	return write(ctx, s, func(e *engine.Engine) (structs.Receipt, error) { return e.EvaluateJob(key, retryFailed) })
}

// StopAllocation stops an allocation, and has it replaced.
func (s *Server) StopAllocation(ctx context.Context, id string) (structs.Receipt, error) {
	return write(ctx, s, func(e *engine.Engine) (structs.Receipt, error) { return e.StopAllocation(id) })
}
