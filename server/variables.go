package server

import (
	"context"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// PutVariable creates a variable or replaces all its items, and returns its new
// times and indexes. The options can make it a check-and-set.
func (s *Server) PutVariable(ctx context.Context, variable structs.Variable, options structs.WriteOptions) (structs.VariableInfo, error) {
	variable.VariableKey = variable.OrDefault()
	if err := variable.Validate(); err != nil {
		return structs.VariableInfo{}, err
	}
	return asOneRequest(ctx, s, rpc.PutVariable.Bind(variable, options), func(ctx context.Context, t *term) (structs.VariableInfo, error) {
		sealed, err := s.seal(ctx, variable)
		if err != nil {
			return structs.VariableInfo{}, err
		}
		return applyOnce(ctx, t, func(e *engine.Engine) (structs.VariableInfo, error) {
			return e.PutVariable(sealed, options.IfModifyIndex)
		})
	})
}

// DeleteVariable deletes a variable, if it exists.
func (s *Server) DeleteVariable(ctx context.Context, key structs.VariableKey, options structs.WriteOptions) (structs.Receipt, error) {
	return write(ctx, s, rpc.DeleteVariable.Bind(key, options), func(e *engine.Engine) (structs.Receipt, error) {
		return e.DeleteVariable(key.OrDefault(), options.IfModifyIndex)
	})
}

// Variable returns a variable with its items. A wait also ends when it is created or deleted.
func (s *Server) Variable(ctx context.Context, key structs.VariableKey, wait structs.Wait) (*structs.Variable, uint64, error) {
	key = key.OrDefault()
	return query(ctx, s, state.TopicVariable(key), wait, func(st *state.Snapshot) (*structs.Variable, error) {
		sealed, err := found(st.Variable(key), "variable", key.Path)
		if err != nil {
			return nil, err
		}
		return s.unseal(ctx, sealed)
	})
}

// Variables lists the variables of a namespace, or with "*" of all, whose paths
// start with a prefix's, in order. A wait ends at a change to any of the namespace's.
func (s *Server) Variables(ctx context.Context, prefix structs.VariableKey, wait structs.Wait) ([]structs.VariableInfo, uint64, error) {
	prefix = prefix.OrDefault()
	return query(ctx, s, state.TopicVariables(prefix.Namespace), wait, func(st *state.Snapshot) (list []structs.VariableInfo, _ error) {
		caller := gate.CallerOf(ctx)
		for variable := range st.Variables(prefix) {
			if caller.MayOnVariable(variable.VariableKey, acl.List) {
				list = append(list, variable.VariableInfo)
			}
		}
		return list, nil
	})
}
