package server

import "github.com/drover-sched/drover/internal/rpc"

func (s *Server) handleServices(*rpc.Server) {}
