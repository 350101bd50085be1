package server

import (
	"cmp"
	"context"
	"errors"

	"github.com/drover-sched/drover/structs"
)

// Lookup answers a node's question for a template of one of its allocations,
// which must not have finished. A wait ends as it does for the query of that
// kind, so it may be for a variable or service that does not exist yet.
//
// With access control on, it shows only what the task itself may read.
func (s *Server) Lookup(ctx context.Context, auth structs.NodeAuth, lookup structs.Lookup, wait structs.Wait) (structs.Found, uint64, error) {
	if err := s.catchUp(ctx); err != nil {
		return structs.Found{}, 0, err
	}
	wait.Stale = true
	alloc, err := s.askingAllocation(auth, lookup.AllocID)
	if err != nil {
		return structs.Found{}, 0, err
	}
	lookup.Namespace = cmp.Or(lookup.Namespace, alloc.Job.Namespace)
	if refused := s.censor(lookup, structs.Found{}); refused.Refusal != "" {
		return refused, 0, nil
	}
	answer, index, err := s.lookUp(ctx, lookup, wait)
	if err == nil {
		answer = s.censor(lookup, answer)
		_, err = s.askingAllocation(auth, lookup.AllocID) // It may have finished during the wait.
	}
	if err != nil {
		return structs.Found{}, 0, err
	}
	return answer, index, nil
}

// censor cuts an answer down to what its task may now see.
func (s *Server) censor(lookup structs.Lookup, answer structs.Found) structs.Found {
	if s.gate == nil {
		return answer
	}
	st := s.store.Current()
	return s.gate.Task(st, structs.TaskRef{AllocID: lookup.AllocID, Task: lookup.Task}).Censor(st, lookup, answer)
}

func (s *Server) askingAllocation(auth structs.NodeAuth, id string) (*structs.Allocation, error) {
	st := s.store.Current()
	if _, err := st.Authenticate(auth); err != nil {
		return nil, err
	}
	alloc, err := found(st.Allocation(id), "allocation", id)
	switch {
	case err != nil:
		return nil, err
	case alloc.NodeID != auth.ID:
		return nil, structs.ErrDenied.Withf("allocation %s is not on node %q", id, auth.ID)
	case alloc.Finished():
		return nil, structs.ErrDenied.Withf("allocation %s has finished", id)
	}
	return alloc, nil
}

func (s *Server) lookUp(ctx context.Context, lookup structs.Lookup, wait structs.Wait) (answer structs.Found, index uint64, err error) {
	variable := structs.VariableKey{Namespace: lookup.Namespace, Path: lookup.Name}
	switch lookup.Kind {
	case structs.LookupVariable:
		if answer.Variable, index, err = s.Variable(ctx, variable, wait); errors.Is(err, structs.ErrNotFound) {
			err = nil
		}
	case structs.LookupVariables:
		answer.Variables, index, err = s.Variables(ctx, variable, wait)
	case structs.LookupService:
		answer.Instances, index, err = s.Service(ctx, structs.ServiceKey{Namespace: lookup.Namespace, Name: lookup.Name}, wait)
	case structs.LookupServices:
		answer.Services, index, err = s.Services(ctx, lookup.Namespace, wait)
	default:
		err = structs.ErrInvalid.Withf("%.80q is not a kind of lookup that this server knows", lookup.Kind)
	}
	return answer, index, err
}
