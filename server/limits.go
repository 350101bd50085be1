package server

import "github.com/drover-sched/drover/internal/rpc"

// Limits bounds what callers can make a server hold. A zero field means its default.
type Limits struct{}

func (Limits) validate() error { return nil }

func (Limits) forRPC() rpc.Limits { return rpc.Limits{} }
