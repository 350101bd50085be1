package diagnose

import (
	"context"
	"errors"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// Jobs is the queries that judging a job needs. An RPC client and an embedded server both offer them.
type Jobs interface {
	Job(ctx context.Context, key structs.JobKey, wait structs.Wait) (*structs.Job, uint64, error)
	JobAllocations(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Allocation, uint64, error)
	JobEvaluations(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Evaluation, uint64, error)
	JobDeployments(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Deployment, uint64, error)
}

// standing is a job and all that it owns, each list oldest first.
type standing struct {
	key         structs.JobKey
	job         *structs.Job // nil if there is none
	allocs      []*structs.Allocation
	evals       []*structs.Evaluation
	deployments []*structs.Deployment

	index uint64 // of the first read
	torn  bool   // something changed between that and the last
}

// readStanding blocks in its first query only: all four share the job's index.
// Allocations are read after the job, so a job that is seen stopped has no more than those.
func readStanding(ctx context.Context, jobs Jobs, key structs.JobKey, wait structs.Wait) (s *standing, err error) {
	s = &standing{key: key.OrDefault()}
	if s.evals, s.index, err = jobs.JobEvaluations(ctx, key, wait); err != nil {
		return nil, err
	}
	atOnce := structs.Wait{Stale: wait.Stale}
	if s.job, _, err = jobs.Job(ctx, key, atOnce); err != nil && !errors.Is(err, structs.ErrNotFound) {
		return nil, err
	}
	if s.deployments, _, err = jobs.JobDeployments(ctx, key, atOnce); err != nil {
		return nil, err
	}
	var last uint64
	s.allocs, last, err = jobs.JobAllocations(ctx, key, atOnce)
	s.torn = last != s.index
	return s, err
}

// deploymentOf returns the deployment of a version of the job, or nil.
func (s *standing) deploymentOf(version uint64) *structs.Deployment {
	for _, d := range slices.Backward(s.deployments) {
		if d.JobVersion == version && d.JobIndex >= s.job.CreateIndex {
			return d
		}
	}
	return nil
}

// ofThisRun leaves out what the job ran before it was last stopped or purged.
func (s *standing) ofThisRun(alloc *structs.Allocation) bool {
	return alloc.Job.CreateIndex == s.job.CreateIndex && alloc.Job.Version >= s.job.StartVersion
}

func (s *standing) isCurrent(alloc *structs.Allocation) bool {
	return alloc.Job.ModifyIndex == s.job.ModifyIndex
}

// lastDecision returns the evaluation whose failures still hold, or nil.
func (s *standing) lastDecision() (last *structs.Evaluation) {
	for _, eval := range s.evals {
		decided := eval.Status == structs.EvalComplete || eval.Status == structs.EvalBlocked && len(eval.Failures) > 0
		if decided && (last == nil || eval.ModifyIndex > last.ModifyIndex) {
			last = eval
		}
	}
	return last
}

// timedOut reports whether the job has given up on a dependency, and has not been submitted since.
func (s *standing) timedOut() bool {
	return !s.torn && !slices.ContainsFunc(s.evals, isDue) && slices.ContainsFunc(s.evals, func(eval *structs.Evaluation) bool {
		return eval.Status == structs.EvalBlocked && eval.Cause == structs.WaitTimedOut
	})
}

// isDue reports whether an evaluation waits only for its turn.
func isDue(eval *structs.Evaluation) bool {
	return eval.Status == structs.EvalPending && eval.WaitUntil.IsZero()
}
