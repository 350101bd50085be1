package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

const (
	defaultWait = 5 * time.Minute
	maxWait     = 10 * time.Minute
)

// Read returns the whole committed state, once a topic has changed as the wait
// asks, and the topic's index. It costs nothing to take or to keep consistent,
// and serves any question that the other queries do not.
//
// Like every query it is linearizable, unless the wait allows a stale answer: it
// shows each write that any server had acknowledged or shown when it was called.
func (s *Server) Read(ctx context.Context, topic state.Topic, wait structs.Wait) (*state.Snapshot, uint64, error) {
	if !wait.Stale && !gate.CaughtUp(ctx) {
		if err := s.catchUp(ctx); err != nil {
			return nil, 0, err
		}
	}
	snapshot := s.store.Current()
	index := snapshot.IndexOf(topic)
	if index <= wait.After {
		waiting, cancel := context.WithTimeout(ctx, min(cmp.Or(wait.Timeout, defaultWait), maxWait))
		defer cancel()
		defer context.AfterFunc(s.closing, cancel)()
		snapshot = s.store.Wait(waiting, topic, wait.After)
		index = snapshot.IndexOf(topic)
	}
	if s.closing.Err() != nil {
		return nil, 0, errClosing
	}
	if err := cmp.Or(ctx.Err(), gate.Again(ctx, snapshot)); err != nil {
		return nil, 0, err
	}
	return snapshot, index, nil
}

func query[T any](
	ctx context.Context, s *Server, topic state.Topic, wait structs.Wait, answer func(*state.Snapshot) (T, error),
) (value T, index uint64, err error) {
	snapshot, index, err := s.Read(ctx, topic, wait)
	if err == nil {
		value, err = answer(snapshot)
	}
	return value, index, err
}

func found[T any](record *T, kind, id string) (*T, error) {
	if record == nil {
		return nil, structs.ErrNotFound.Withf("%s %q not found", kind, id)
	}
	return record, nil
}

// Job returns the current version of a job. A wait ends at any change to the
// job or to what it owns, as it does for the next five.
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

// Deployment returns a deployment.
func (s *Server) Deployment(ctx context.Context, id string, wait structs.Wait) (*structs.Deployment, uint64, error) {
	return query(ctx, s, state.TopicDeployment(id), wait, func(st *state.Snapshot) (*structs.Deployment, error) {
		return found(st.Deployment(id), "deployment", id)
	})
}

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

// Node returns a node.
func (s *Server) Node(ctx context.Context, id string, wait structs.Wait) (*structs.Node, uint64, error) {
	return query(ctx, s, state.TopicNode(id), wait, func(st *state.Snapshot) (*structs.Node, error) {
		return found(st.Node(id), "node", id)
	})
}

// Nodes returns every node, in ID order.
func (s *Server) Nodes(ctx context.Context, wait structs.Wait) ([]*structs.Node, uint64, error) {
	return query(ctx, s, state.TopicNodes(), wait, func(st *state.Snapshot) ([]*structs.Node, error) {
		return slices.Collect(st.Nodes("")), nil
	})
}

// SchedulerConfig returns the scheduler configuration.
func (s *Server) SchedulerConfig(ctx context.Context, wait structs.Wait) (structs.SchedulerConfig, uint64, error) {
	return query(ctx, s, state.TopicCluster(), wait, func(st *state.Snapshot) (structs.SchedulerConfig, error) {
		return st.SchedulerConfig(), nil
	})
}
