package state

import "github.com/drover-sched/drover/structs"

// What namespaces hold and what the cluster has are counted as records change, and are not stored.

// countHoldings adds an allocation to its namespace's holdings (by 1) or takes it out (by -1).
func (w *Writer) countHoldings(alloc *structs.Allocation, by int) {
	if !alloc.Live() {
		return
	}
	held := w.holdings.edit(alloc.Job.Namespace)
	if *held = held.Plus(structs.HoldingsOf(alloc.Size, alloc.Claims), by); held.Allocations == 0 {
		w.holdings.delete(alloc.Job.Namespace)
	}
}

// countNode adds a node, which may be nil, to the cluster's capacity (by 1) or takes it out (by -1).
func (w *Writer) countNode(node *structs.Node, by int) {
	if node == nil || node.Status != structs.NodeReady {
		return
	}
	has := structs.HoldingsOf(node.Allocatable(), nil)
	for _, group := range node.Devices {
		has.Devices += len(group.Instances)
	}
	w.capacity = w.capacity.Plus(has, by)
}

// Holdings returns what the live allocations of a namespace hold.
func (v *View) Holdings(namespace string) structs.Holdings { return orZero(v.holdings.get(namespace)) }

// Allowance returns what a namespace's quota leaves it.
func (v *View) Allowance(namespace string) structs.Holdings {
	return orZero(v.Namespace(namespace)).Quota.Left(v.Holdings(namespace))
}

// Share returns the largest fraction that a namespace holds of the ready nodes'
// CPU, memory or devices, divided by its weight.
func (v *View) Share(namespace string) float64 {
	held, all := v.Holdings(namespace), v.capacity
	part := func(held, all int) float64 { return float64(held) / float64(max(1, all)) }
	return max(part(held.CPU, all.CPU), part(held.MemoryMB, all.MemoryMB), part(held.Devices, all.Devices)) / v.weight(namespace)
}

// Headroom returns how much more a namespace can hold before its [View.Share] exceeds a given one.
func (v *View) Headroom(namespace string, share float64) structs.Holdings {
	due := func(all int) int { return int(min(1, share*v.weight(namespace)) * float64(all)) }
	return structs.Holdings{
		CPU: due(v.capacity.CPU), MemoryMB: due(v.capacity.MemoryMB), Allocations: structs.Unlimited, Devices: due(v.capacity.Devices),
	}.Plus(v.Holdings(namespace), -1)
}

func (v *View) weight(namespace string) float64 {
	return float64(max(1, orZero(v.Namespace(namespace)).Weight))
}

// NamespaceUsage returns where a namespace stands.
func (v *View) NamespaceUsage(namespace *structs.Namespace) structs.NamespaceUsage {
	return structs.NamespaceUsage{Namespace: namespace, Held: v.Holdings(namespace.Name), Share: v.Share(namespace.Name)}
}
