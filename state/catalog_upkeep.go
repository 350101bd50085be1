package state

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// serves reports whether an allocation's endpoints belong in the catalog. One
// whose job or node is purged is as good as stopped, though no plan has yet said so.
func (v *View) serves(alloc *structs.Allocation) bool {
	return alloc.Live() && alloc.Client != structs.ClientUnknown && v.jobs.get(alloc.Job.Key()).owns(alloc) && v.Node(alloc.NodeID) != nil
}

// endpointsOf yields an allocation's endpoints with the keys of their instances,
// whose IDs have Nomad's form. Of two that interpolation has made alike, the first counts.
func endpointsOf(alloc *structs.Allocation) iter.Seq2[memberKey, *structs.Endpoint] {
	return func(yield func(memberKey, *structs.Endpoint) bool) {
		seen := map[memberKey]bool{}
		for i := range alloc.Endpoints {
			e := &alloc.Endpoints[i]
			id := "_nomad-task-" + alloc.ID + "-" + cmp.Or(e.Task, "group-"+alloc.Group) + "-" + e.Name + "-" + e.Label
			key := memberKey{structs.ServiceKey{Namespace: alloc.Job.Namespace, Name: e.Name}, id}
			if !seen[key] && !yield(key, e) {
				return
			}
			seen[key] = true
		}
	}
}

// instancesDue yields the instances that an allocation should have, without their indexes.
func (v *View) instancesDue(alloc *structs.Allocation) iter.Seq2[memberKey, *structs.ServiceInstance] {
	return func(yield func(memberKey, *structs.ServiceInstance) bool) {
		if len(alloc.Endpoints) == 0 || !v.serves(alloc) {
			return
		}
		for key, endpoint := range endpointsOf(alloc) {
			if !yield(key, &structs.ServiceInstance{
				ID: key.Name, Endpoint: *endpoint, Job: alloc.Job.Key(), AllocID: alloc.ID,
				NodeID: alloc.NodeID, NodeName: alloc.NodeName, Datacenter: v.Node(alloc.NodeID).Datacenter,
			}) {
				return
			}
		}
	}
}

// relist brings the catalog level with a change to an allocation, or to its job or node.
func (w *Writer) relist(old, alloc *structs.Allocation) {
	if len(old.Endpoints)+len(alloc.Endpoints) == 0 {
		return
	}
	due := map[memberKey]bool{}
	for key, instance := range w.instancesDue(alloc) {
		due[key] = true
		w.register(key, instance)
	}
	for _, instance := range w.AllocationInstances(old) {
		if key := keyOfInstance(instance); !due[key] {
			w.touchService(key.Service)
			w.catalog.replace(key, instance, nil)
			w.emit(structs.EventServiceDeregistered, instance)
		}
	}
}

func (w *Writer) register(key memberKey, instance *structs.ServiceInstance) {
	old := orZero(w.catalog.instances.get(key))
	if old != nil && old.Datacenter == instance.Datacenter && sameEndpoint(&old.Endpoint, &instance.Endpoint) {
		return
	}
	instance.CreateIndex, instance.ModifyIndex = w.Index(), w.Index()
	if old != nil {
		instance.CreateIndex = old.CreateIndex
	}
	w.touchService(key.Service)
	w.catalog.replace(key, old, instance)
	w.emit(structs.EventServiceRegistered, instance)
}

func sameEndpoint(a, b *structs.Endpoint) bool {
	return a.Task == b.Task && a.Label == b.Label && a.Address == b.Address && a.Port == b.Port &&
		slices.Equal(a.Tags, b.Tags) && maps.Equal(a.Meta, b.Meta) && slices.Equal(a.Checks, b.Checks)
}
