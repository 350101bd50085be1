package server

// RPCMethods returns whether each method that the server answers has a rule.
func (s *Server) RPCMethods() map[string]bool {
	declared := map[string]bool{}
	for _, method := range s.rpcServer().Methods() {
		_, declared[method] = rpcRules[method]
	}
	return declared
}
