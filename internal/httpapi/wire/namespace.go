package wire

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// Namespace is Nomad's, with drover's fields. A request that leaves one of those out
// keeps what is there, so that a client which knows only Nomad's does not wipe it.
type Namespace struct {
	api.Namespace
	QuotaLimits *structs.Quota `json:",omitempty"` // Nomad's Quota is the name of a record that drover lacks.
	Weight      *int           `json:",omitempty"`
}

// FromNamespace returns a namespace.
func FromNamespace(n *structs.Namespace) *Namespace {
	out := &Namespace{Namespace: api.Namespace{
		Name: n.Name, Description: n.Description, Meta: n.Meta, CreateIndex: n.CreateIndex, ModifyIndex: n.ModifyIndex,
	}}
	if n.Quota != (structs.Quota{}) {
		out.QuotaLimits = &n.Quota
	}
	if n.Weight > 1 {
		out.Weight = &n.Weight
	}
	return out
}

// ToNamespaceUpdate returns what a request asks for. It refuses the restrictions that drover would not enforce.
func ToNamespaceUpdate(n *Namespace) (structs.NamespaceUpdate, error) {
	out := structs.NamespaceUpdate{Name: n.Name, Description: n.Description, Meta: n.Meta, Quota: n.QuotaLimits, Weight: n.Weight}
	if n.Weight != nil && *n.Weight < 1 {
		return out, structs.ErrInvalid.Withf("Weight: %d is not a weight; give 1 or more", *n.Weight)
	}
	return out, refuseUnenforced(&n.Namespace)
}

func refuseUnenforced(n *api.Namespace) error {
	can, pools := convert.OrZero(n.Capabilities), convert.OrZero(n.NodePoolConfiguration)
	var field string
	switch {
	case n.Quota != "":
		return structs.ErrInvalid.Withf("Quota: drover would not enforce this, as it has no named quotas; give the limits in QuotaLimits, " +
			"or with `drover namespace apply -quota-cpu` and the like")
	case len(can.EnabledTaskDrivers)+len(can.DisabledTaskDrivers)+len(can.EnabledNetworkModes)+len(can.DisabledNetworkModes) > 0:
		field = "Capabilities"
	case pools.Default != "" && pools.Default != structs.DefaultNodePool, pools.Allowed != nil, len(pools.Denied) > 0:
		field = "NodePoolConfiguration"
	case n.VaultConfiguration != nil:
		field = "VaultConfiguration"
	case n.ConsulConfiguration != nil:
		field = "ConsulConfiguration"
	default:
		return nil
	}
	return structs.ErrInvalid.Withf("%s: drover would not enforce this; remove it", field)
}

// NamespaceUsage is where a namespace stands.
type NamespaceUsage struct {
	Name        string
	Weight      int
	QuotaLimits structs.Quota
	Used        structs.Holdings
	Share       float64 // as in [structs.NamespaceUsage]
}

// FromNamespaceUsage returns where a namespace stands.
func FromNamespaceUsage(u structs.NamespaceUsage) NamespaceUsage {
	return NamespaceUsage{Name: u.Namespace.Name, Weight: max(1, u.Namespace.Weight), QuotaLimits: u.Namespace.Quota, Used: u.Held, Share: u.Share}
}
