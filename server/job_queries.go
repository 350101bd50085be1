package server

import (
	"context"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Jobs returns the summary of each job in every namespace, in key order.
func (s *Server) Jobs(ctx context.Context, wait structs.Wait) ([]*structs.JobSummary, uint64, error) {
	return query(ctx, s, state.TopicJobs(), wait, func(st *state.Snapshot) (summaries []*structs.JobSummary, _ error) {
		caller := gate.CallerOf(ctx)
		for job := range st.Jobs(structs.JobKey{}) {
			if caller.May(job.Namespace, acl.ListJobs) {
				summaries = append(summaries, st.JobSummary(job.Key()))
			}
		}
		return summaries, nil
	})
}

// Job returns the current version of a job. It is shared with the server, so use
// [structs.Job.Copy] to get one to edit and submit.
//
// A wait ends at any change to the job or to what it owns, as it does for each
// query that takes a job's key.
func (s *Server) Job(ctx context.Context, key structs.JobKey, wait structs.Wait) (*structs.Job, uint64, error) {
	key = key.OrDefault()
	return query(ctx, s, state.TopicJob(key), wait, func(st *state.Snapshot) (*structs.Job, error) {
		return found(st.Job(key), "job", key.ID)
	})
}

// JobSummary returns a job's status, and counts its allocations.
func (s *Server) JobSummary(ctx context.Context, key structs.JobKey, wait structs.Wait) (*structs.JobSummary, uint64, error) {
	key = key.OrDefault()
	return query(ctx, s, state.TopicJob(key), wait, func(st *state.Snapshot) (*structs.JobSummary, error) {
		return found(st.JobSummary(key), "job", key.ID)
	})
}

// JobAllocations returns a job's allocations, oldest first.
func (s *Server) JobAllocations(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Allocation, uint64, error) {
	key = key.OrDefault()
	return query(ctx, s, state.TopicJob(key), wait, func(st *state.Snapshot) ([]*structs.Allocation, error) {
		return st.JobAllocations(key), nil
	})
}

// JobEvaluations returns a job's evaluations, oldest first.
func (s *Server) JobEvaluations(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Evaluation, uint64, error) {
	key = key.OrDefault()
	return query(ctx, s, state.TopicJob(key), wait, func(st *state.Snapshot) ([]*structs.Evaluation, error) {
		return st.JobEvaluations(key), nil
	})
}

// JobHistory returns the versions of a job that are kept, newest first.
func (s *Server) JobHistory(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]structs.JobVersion, uint64, error) {
	key = key.OrDefault()
	return query(ctx, s, state.TopicJob(key), wait, func(st *state.Snapshot) ([]structs.JobVersion, error) {
		_, err := found(st.Job(key), "job", key.ID)
		return st.JobHistory(key), err
	})
}

// JobDeployments returns a job's deployments, oldest first.
func (s *Server) JobDeployments(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Deployment, uint64, error) {
	key = key.OrDefault()
	return query(ctx, s, state.TopicJob(key), wait, func(st *state.Snapshot) ([]*structs.Deployment, error) {
		return st.JobDeployments(key), nil
	})
}

// Allocation returns an allocation.
func (s *Server) Allocation(ctx context.Context, id string, wait structs.Wait) (*structs.Allocation, uint64, error) {
	return query(ctx, s, state.TopicAllocation(id), wait, func(st *state.Snapshot) (*structs.Allocation, error) {
		return found(st.Allocation(id), "allocation", id)
	})
}

// Evaluation returns an evaluation.
func (s *Server) Evaluation(ctx context.Context, id string, wait structs.Wait) (*structs.Evaluation, uint64, error) {
	return query(ctx, s, state.TopicEvaluation(id), wait, func(st *state.Snapshot) (*structs.Evaluation, error) {
		return found(st.Evaluation(id), "evaluation", id)
	})
}

// AwaitEvaluation returns an evaluation once it is no longer pending. Its plan
// is then committed, and its Failures say what could not be placed.
func (s *Server) AwaitEvaluation(ctx context.Context, id string) (*structs.Evaluation, error) {
	for wait := (structs.Wait{}); ; {
		eval, index, err := s.Evaluation(ctx, id, wait)
		if err != nil || eval.Status != structs.EvalPending {
			return eval, err
		}
		wait.After = index
	}
}
