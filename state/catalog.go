package state

import (
	"iter"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// catalog is an index of the endpoints that allocations serve.
//
//  1. It holds exactly the instances that [View.serves] and the allocations' Endpoints call for.
//  2. No command writes to it: [Writer.relist] does, at each change to what it rests on.
//  3. An instance and a tag have a row each, so a change costs the same in a service of any size.
type catalog struct {
	services  table[structs.ServiceKey, serviceRow]
	instances table[memberKey, *structs.ServiceInstance]
	tags      table[memberKey, tagRow]
}

// memberKey names an instance or a tag of a service.
type memberKey struct {
	Service structs.ServiceKey
	Name    string
}

// serviceRow exists while its service has instances.
type serviceRow struct {
	key                structs.ServiceKey
	instances, healthy int
	index              uint64 // of the last change to an instance
}

type tagRow struct {
	key  memberKey
	uses int
}

func newCatalog() (c catalog) {
	c.services.tableSpec = &tableSpec[structs.ServiceKey, serviceRow]{name: "services", encode: encodeServiceKey}
	c.instances.tableSpec = &tableSpec[memberKey, *structs.ServiceInstance]{name: "instances", encode: encodeMemberKey}
	c.tags.tableSpec = &tableSpec[memberKey, tagRow]{name: "tags", encode: encodeMemberKey}
	return c
}

func encodeServiceKey(key structs.ServiceKey) []byte {
	return encodeName(key.Namespace + "\x00" + key.Name)
}

// encodeMemberKey escapes the name, since a tag may hold any byte.
func encodeMemberKey(key memberKey) []byte {
	return append(append(encodeServiceKey(key.Service), strings.ReplaceAll(key.Name, "\x00", "\x00\x01")...), 0, 0)
}

func keyOfInstance(instance *structs.ServiceInstance) memberKey {
	return memberKey{serviceOf(instance), instance.ID}
}

// replace puts one instance in the place of another of the same key. Either may be nil.
func (c *catalog) replace(key memberKey, old, instance *structs.ServiceInstance) {
	if instance != nil {
		*c.instances.edit(key) = instance
		c.count(instance, 1)
	} else {
		c.instances.delete(key)
	}
	if old != nil {
		c.count(old, -1)
	}
}

// count adds an instance to its service's summary (by 1) or takes it out (by -1).
func (c *catalog) count(instance *structs.ServiceInstance, by int) {
	service := serviceOf(instance)
	r := c.services.edit(service)
	r.key, r.instances = service, r.instances+by
	if instance.Healthy() {
		r.healthy += by
	}
	if r.instances == 0 {
		c.services.delete(service)
	}
	for _, name := range instance.Tags {
		key := memberKey{service, name}
		tag := c.tags.edit(key)
		if tag.key, tag.uses = key, tag.uses+by; tag.uses == 0 {
			c.tags.delete(key)
		}
	}
}

// Services yields, in key order, the services of a namespace, or with "*" of
// all, whose names start with a prefix's.
func (s *Snapshot) Services(prefix structs.ServiceKey) iter.Seq[structs.ServiceSummary] {
	everywhere, rows := prefix.Namespace == everyNamespace, s.catalog.services.from(prefix)
	if everywhere {
		rows = s.catalog.services.all()
	}
	return func(yield func(structs.ServiceSummary) bool) {
		for r := range rows {
			wanted := (everywhere || r.key.Namespace == prefix.Namespace) && strings.HasPrefix(r.key.Name, prefix.Name)
			if !wanted && !everywhere || wanted && !yield(s.summarize(r)) {
				return
			}
		}
	}
}

func (s *Snapshot) summarize(r *serviceRow) structs.ServiceSummary {
	summary := structs.ServiceSummary{ServiceKey: r.key, Instances: r.instances, Healthy: r.healthy}
	for tag := range s.catalog.tags.from(memberKey{Service: r.key}) {
		if tag.key.Service != r.key {
			break
		}
		summary.Tags = append(summary.Tags, tag.key.Name)
	}
	return summary
}

// ServiceInstances yields a service's instances in ID order, starting at an ID.
func (s *Snapshot) ServiceInstances(service structs.ServiceKey, from string) iter.Seq[*structs.ServiceInstance] {
	return func(yield func(*structs.ServiceInstance) bool) {
		for instance := range present(s.catalog.instances.from(memberKey{service, from}), orZero) {
			if serviceOf(instance) != service || !yield(instance) {
				return
			}
		}
	}
}

// AllocationInstances returns the instances that an allocation of this state has in the catalog.
func (v *View) AllocationInstances(alloc *structs.Allocation) (instances []*structs.ServiceInstance) {
	for key := range endpointsOf(alloc) {
		if instance := orZero(v.catalog.instances.get(key)); instance != nil {
			instances = append(instances, instance)
		}
	}
	return instances
}

func serviceOf(instance *structs.ServiceInstance) structs.ServiceKey {
	return structs.ServiceKey{Namespace: instance.Job.Namespace, Name: instance.Name}
}
