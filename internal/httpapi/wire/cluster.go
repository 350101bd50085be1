package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/structs"
)

// FromNamespace returns a namespace.
func FromNamespace(n *structs.Namespace) *api.Namespace {
	return &api.Namespace{Name: n.Name, Description: n.Description, Meta: n.Meta, CreateIndex: n.CreateIndex, ModifyIndex: n.ModifyIndex}
}

// ToNamespace refuses the restrictions that drover would not enforce.
func ToNamespace(n *api.Namespace) (structs.Namespace, error) {
	can, pools := orZero(n.Capabilities), orZero(n.NodePoolConfiguration)
	var field string
	switch {
	case n.Quota != "":
		field = "Quota"
	case len(can.EnabledTaskDrivers)+len(can.DisabledTaskDrivers)+len(can.EnabledNetworkModes)+len(can.DisabledNetworkModes) > 0:
		field = "Capabilities"
	case pools.Default != "" && pools.Default != structs.DefaultNodePool, pools.Allowed != nil, len(pools.Denied) > 0:
		field = "NodePoolConfiguration"
	case n.VaultConfiguration != nil:
		field = "VaultConfiguration"
	case n.ConsulConfiguration != nil:
		field = "ConsulConfiguration"
	default:
		return structs.Namespace{Name: n.Name, Description: n.Description, Meta: n.Meta}, nil
	}
	return structs.Namespace{}, structs.ErrInvalid.Withf("%s: drover would not enforce this; remove it", field)
}

// FromNodePool returns a node pool.
func FromNodePool(p *structs.NodePool) *api.NodePool {
	out := &api.NodePool{Name: p.Name, Description: p.Description, Meta: p.Meta, CreateIndex: p.CreateIndex, ModifyIndex: p.ModifyIndex}
	if p.Algorithm != "" || p.MemoryOversubscription != nil {
		out.SchedulerConfiguration = &api.NodePoolSchedulerConfiguration{
			SchedulerAlgorithm: api.SchedulerAlgorithm(p.Algorithm), MemoryOversubscriptionEnabled: p.MemoryOversubscription,
		}
	}
	return out
}

// ToNodePool converts a node pool.
func ToNodePool(p *api.NodePool) structs.NodePool {
	config := orZero(p.SchedulerConfiguration)
	return structs.NodePool{
		Name: p.Name, Description: p.Description, Meta: p.Meta,
		Algorithm: structs.Algorithm(config.SchedulerAlgorithm), MemoryOversubscription: config.MemoryOversubscriptionEnabled,
	}
}

// FromSchedulerConfig returns the scheduler configuration.
func FromSchedulerConfig(c structs.SchedulerConfig) *api.SchedulerConfiguration {
	return &api.SchedulerConfiguration{
		SchedulerAlgorithm: api.SchedulerAlgorithm(c.Algorithm), MemoryOversubscriptionEnabled: c.MemoryOversubscription,
		RejectJobRegistration: c.RejectJobs, PauseEvalBroker: c.PauseEvals, ModifyIndex: c.ModifyIndex,
		PreemptionConfig: api.PreemptionConfig{
			SystemSchedulerEnabled: c.Preemption.System, SysBatchSchedulerEnabled: c.Preemption.Sysbatch,
			ServiceSchedulerEnabled: c.Preemption.Service, BatchSchedulerEnabled: c.Preemption.Batch,
		},
	}
}

// ToSchedulerConfig converts a scheduler configuration.
func ToSchedulerConfig(c *api.SchedulerConfiguration) structs.SchedulerConfig {
	preempts := c.PreemptionConfig
	return structs.SchedulerConfig{
		Algorithm: structs.Algorithm(c.SchedulerAlgorithm), MemoryOversubscription: c.MemoryOversubscriptionEnabled,
		RejectJobs: c.RejectJobRegistration, PauseEvals: c.PauseEvalBroker,
		Preemption: structs.Preemption{
			System: preempts.SystemSchedulerEnabled, Sysbatch: preempts.SysBatchSchedulerEnabled,
			Service: preempts.ServiceSchedulerEnabled, Batch: preempts.BatchSchedulerEnabled,
		},
	}
}
