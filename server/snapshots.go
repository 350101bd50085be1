package server

import "github.com/drover-sched/drover/internal/rpc"

func (s *Server) handleSnapshots(*rpc.Server) {}
