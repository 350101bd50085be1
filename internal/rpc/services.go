package rpc

import "github.com/drover-sched/drover/structs"

// The methods on the catalog, and the one for templates. Package server documents each under the same name.
const (
	Services Query[string, []structs.ServiceSummary]              = "Service.List"
	Service  Query[structs.ServiceKey, []structs.ServiceInstance] = "Service.Get"
	Lookup   Query[LookupRequest, structs.Found]                  = "Node.Lookup"
)

// LookupRequest is a node's question for a template.
type LookupRequest struct {
	Auth   structs.NodeAuth
	Lookup structs.Lookup
}
