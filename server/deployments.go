package server

import (
	"context"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// PromoteDeployment lets a deployment's groups roll on past their canaries. It fails
// with [structs.ErrConflict] unless those are all healthy.
func (s *Server) PromoteDeployment(ctx context.Context, id string, options structs.PromoteOptions) (structs.Receipt, error) {
	return write(ctx, s, rpc.PromoteDeployment.Bind(id, options), func(e *engine.Engine) (structs.Receipt, error) {
		return e.PromoteDeployment(id, options.Groups)
	})
}

// PauseDeployment pauses a deployment. Until it is resumed it replaces nothing,
// and its progress deadlines do not run.
func (s *Server) PauseDeployment(ctx context.Context, id string) (structs.Receipt, error) {
	return write(ctx, s, rpc.PauseDeployment.Bind(id), func(e *engine.Engine) (structs.Receipt, error) {
		return e.PauseDeployment(id, true)
	})
}

// ResumeDeployment lets a paused deployment go on.
func (s *Server) ResumeDeployment(ctx context.Context, id string) (structs.Receipt, error) {
	return write(ctx, s, rpc.ResumeDeployment.Bind(id), func(e *engine.Engine) (structs.Receipt, error) {
		return e.PauseDeployment(id, false)
	})
}

// FailDeployment ends a deployment and stops its canaries. With auto_revert,
// the job goes back to its latest stable version, which the receipt names.
func (s *Server) FailDeployment(ctx context.Context, id string) (structs.Receipt, error) {
	return write(ctx, s, rpc.FailDeployment.Bind(id), func(e *engine.Engine) (structs.Receipt, error) {
		return e.FailDeployment(id)
	})
}

// SetAllocationHealth judges members of a deployment in place of their nodes,
// as health_check = "manual" requires.
func (s *Server) SetAllocationHealth(ctx context.Context, id string, verdicts structs.HealthVerdicts) (structs.Receipt, error) {
	return write(ctx, s, rpc.SetAllocationHealth.Bind(id, verdicts), func(e *engine.Engine) (structs.Receipt, error) {
		return e.SetAllocationHealth(id, verdicts)
	})
}

// Deployment returns a deployment.
func (s *Server) Deployment(ctx context.Context, id string, wait structs.Wait) (*structs.Deployment, uint64, error) {
	return query(ctx, s, state.TopicDeployment(id), wait, func(st *state.Snapshot) (*structs.Deployment, error) {
		return found(st.Deployment(id), "deployment", id)
	})
}
