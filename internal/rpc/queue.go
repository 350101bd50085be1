package rpc

import "github.com/drover-sched/drover/structs"

// The methods on the queue and on rebalancing. Package server documents each under the same name.
const (
	Queue     Method[None, *structs.Queue]                         = "Queue.List"
	Rebalance Method[structs.RebalanceRequest, *structs.Rebalance] = "Operator.Rebalance"
)
