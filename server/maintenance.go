package server

import (
	"context"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// PutWindow creates a maintenance window, or changes the one of that name. The
// answers given so far stand, unless it now has other nodes or another start.
// It fails with [structs.ErrConflict] if a node is in another window at the same time.
func (s *Server) PutWindow(ctx context.Context, spec structs.WindowSpec) (structs.Receipt, error) {
	return write(ctx, s, rpc.PutWindow.Bind(spec), func(e *engine.Engine) (structs.Receipt, error) {
		return e.PutWindow(spec)
	})
}

// PlanWindow changes nothing, and returns the window as PutWindow would make it.
// Each of its offers that is not accepted would hold it up.
func (s *Server) PlanWindow(ctx context.Context, spec structs.WindowSpec) (*structs.Window, error) {
	w, err := try(ctx, s, rpc.PlanWindow.Bind(spec), func(e *engine.Engine) (func() (*structs.Window, error), error) {
		trial, err := e.NewWindowTrial(spec)
		return func() (*structs.Window, error) { return trial.Run(), nil }, err
	})
	return gate.CallerOf(ctx).Window(w), err
}

// EndWindow ends a window, or calls it off. What has moved stays where it is.
func (s *Server) EndWindow(ctx context.Context, name string) (structs.Receipt, error) {
	return write(ctx, s, rpc.EndWindow.Bind(name), func(e *engine.Engine) (structs.Receipt, error) {
		return e.EndWindow(name)
	})
}

// AnswerOffer gives a job's answer to a window. Work that its owner has accepted
// for moves within its budget, even if it must then wait for room.
func (s *Server) AnswerOffer(ctx context.Context, response structs.OfferResponse) (structs.Receipt, error) {
	return write(ctx, s, rpc.AnswerOffer.Bind(response), func(e *engine.Engine) (structs.Receipt, error) {
		return e.AnswerOffer(response)
	})
}

// Window returns a maintenance window that has yet to end.
func (s *Server) Window(ctx context.Context, name string, wait structs.Wait) (*structs.Window, uint64, error) {
	return query(ctx, s, state.TopicWindows(), wait, func(st *state.Snapshot) (*structs.Window, error) {
		return found(gate.CallerOf(ctx).Window(st.Window(name)), "maintenance window", name)
	})
}

// Windows returns every such window, in order of name.
func (s *Server) Windows(ctx context.Context, wait structs.Wait) ([]*structs.Window, uint64, error) {
	return query(ctx, s, state.TopicWindows(), wait, func(st *state.Snapshot) ([]*structs.Window, error) {
		return gate.CallerOf(ctx).Windows(st), nil
	})
}
