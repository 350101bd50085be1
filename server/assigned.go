package server

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

func (s *Server) assignedChanges(ctx context.Context, req rpc.AssignedRequest, wait structs.Wait) (rpc.Assigned, uint64, error) {
	allocs, index, err := s.AssignedAllocations(ctx, req.Auth, wait)
	if index < req.Have || req.Have < s.store.Current().RestoreIndex() { // The caller's list is from some other history.
		req.Have = 0
	}
	return rpc.PackAssigned(allocs, req.Have), index, err
}
