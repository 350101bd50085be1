package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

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
	config := convert.OrZero(p.SchedulerConfiguration)
	return structs.NodePool{
		Name: p.Name, Description: p.Description, Meta: p.Meta,
		Algorithm: structs.Algorithm(config.SchedulerAlgorithm), MemoryOversubscription: config.MemoryOversubscriptionEnabled,
	}
}
