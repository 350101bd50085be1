package server

// RPCMethods returns whether each method that the server answers has a rule.
func (s *Server) RPCMethods() map[string]bool {
	declared := map[string]bool{}
	for _, method := range s.rpcServer().Methods() {
		_, declared[method] = rpcRules[method]
	}
	return declared
}

// Fault returns why the server cannot add to its log, which [Server.Health] gives only in words.
func (s *Server) Fault() error { return s.replica.Fault() }

// CaughtUpOnce reports whether stale reads are allowed yet, without making one, which would catch up.
func (s *Server) CaughtUpOnce() bool { return s.caughtUpOnce.Load() }
