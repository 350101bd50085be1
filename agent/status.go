package agent

import "time"

// Status is how a node is doing.
type Status struct {
	// Silence is how long it has been out of touch with the servers: since a
	// heartbeat failed, or was due and has had no answer. It is 0 while it is in touch.
	Silence time.Duration
	// Allocations counts those on the node, including finished ones that the server still lists.
	Allocations int
	// AccessControl is whether [Agent.Admit] asks the servers about each request.
	AccessControl bool
}

// Status returns the node's own view of itself, without calling the servers.
func (a *Agent) Status() Status {
	s := a.allocs
	s.mu.Lock()
	defer s.mu.Unlock()
	return Status{
		Silence: max(0, time.Since(s.silentSince)), Allocations: len(s.runners),
		AccessControl: a.cfg.RequireACL || a.serversACL.on.Load(),
	}
}
