package server

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// SubmitJob creates a job or a new version of it, and has it evaluated. The
// same job again makes no new version. The server keeps a copy, not the job.
func (s *Server) SubmitJob(ctx context.Context, job *structs.Job, options structs.SubmitOptions) (structs.Receipt, error) {
	submission, err := engine.NewSubmission(job, options)
	if err != nil {
		return structs.Receipt{}, err
	}
	if token := options.IdempotencyToken; token != "" {
		slot := sha256.Sum256(fmt.Appendf(nil, "%q %q", job.Key().OrDefault(), token))
		ctx = rpc.WithRequestID(ctx, rpc.RequestID{Slot: hex.EncodeToString(slot[:]), Seq: 1})
	}
	return write(ctx, s, rpc.SubmitJob.Bind(job, options), ifKeepingUp(s, func(e *engine.Engine) (structs.Receipt, error) {
		return e.SubmitJob(submission)
	}))
}

// ValidateJob returns the warnings that submitting a job would give, or the error.
func (s *Server) ValidateJob(ctx context.Context, job *structs.Job) ([]structs.Problem, error) {
	submission, err := engine.NewSubmission(job, structs.SubmitOptions{})
	if err != nil {
		return nil, err
	}
	return write(ctx, s, rpc.ValidateJob.Bind(job), func(e *engine.Engine) ([]structs.Problem, error) {
		return e.Check(submission)
	})
}

// PlanJob says what submitting a job would do, and changes nothing.
func (s *Server) PlanJob(ctx context.Context, job *structs.Job, options structs.SubmitOptions) (*structs.DryRun, error) {
	submission, err := engine.NewSubmission(job, options)
	if err != nil {
		return nil, err
	}
	return try(ctx, s, rpc.PlanJob.Bind(job, options), func(e *engine.Engine) (func() (*structs.DryRun, error), error) {
		trial, err := e.NewDryRun(submission)
		return trial.Run, err
	})
}

// StopJob stops all of a job's allocations. Submitting it again starts it afresh.
func (s *Server) StopJob(ctx context.Context, key structs.JobKey, options structs.StopOptions) (structs.Receipt, error) {
	return write(ctx, s, rpc.StopJob.Bind(key, options), func(e *engine.Engine) (structs.Receipt, error) {
		return e.StopJob(key, options)
	})
}

// ScaleJob makes a version of a job with the count of one group changed. It
// fails with [structs.ErrConflict] while the job has an active deployment.
func (s *Server) ScaleJob(ctx context.Context, req structs.ScaleRequest) (structs.Receipt, error) {
	return write(ctx, s, rpc.ScaleJob.Bind(req), func(e *engine.Engine) (structs.Receipt, error) {
		return e.ScaleJob(req)
	})
}

// EvaluateJob has a job evaluated as it is, and may retry its failed allocations at once.
func (s *Server) EvaluateJob(ctx context.Context, key structs.JobKey, options structs.EvaluateOptions) (structs.Receipt, error) {
	return write(ctx, s, rpc.EvaluateJob.Bind(key, options), ifKeepingUp(s, func(e *engine.Engine) (structs.Receipt, error) {
		return e.EvaluateJob(key, options.RetryFailed)
	}))
}

// StopAllocation stops an allocation, and has it replaced.
func (s *Server) StopAllocation(ctx context.Context, id string, options structs.StopAllocationOptions) (structs.Receipt, error) {
	return write(ctx, s, rpc.StopAllocation.Bind(id, options), func(e *engine.Engine) (structs.Receipt, error) {
		return e.StopAllocation(id, options)
	})
}

// RevertJob makes an earlier version of a job its next. One that is stable is
// rolled out without canaries.
func (s *Server) RevertJob(ctx context.Context, req structs.RevertRequest) (structs.Receipt, error) {
	return write(ctx, s, rpc.RevertJob.Bind(req), ifKeepingUp(s, func(e *engine.Engine) (structs.Receipt, error) {
		return e.RevertJob(req)
	}))
}

// SetJobStability says whether auto_revert may go back to a version.
func (s *Server) SetJobStability(ctx context.Context, req structs.StabilityRequest) (structs.Receipt, error) {
	return write(ctx, s, rpc.SetJobStability.Bind(req), func(e *engine.Engine) (structs.Receipt, error) {
		return e.SetJobStability(req)
	})
}

// DispatchJob starts a child of a parameterized job, which the receipt names.
func (s *Server) DispatchJob(ctx context.Context, req structs.DispatchRequest) (structs.Receipt, error) {
	return write(ctx, s, rpc.DispatchJob.Bind(req), ifKeepingUp(s, func(e *engine.Engine) (structs.Receipt, error) {
		return e.DispatchJob(req)
	}))
}

// LaunchJob starts a child of a periodic job now, even if it prohibits overlap.
func (s *Server) LaunchJob(ctx context.Context, key structs.JobKey) (structs.Receipt, error) {
	return write(ctx, s, rpc.LaunchJob.Bind(key), ifKeepingUp(s, func(e *engine.Engine) (structs.Receipt, error) {
		return e.LaunchJob(key)
	}))
}
