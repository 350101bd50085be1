package state

import "github.com/drover-sched/drover/structs"

// The catalog is recounted as a snapshot's allocations are loaded. Only its
// indexes are saved, since no record tells when an instance last changed.

type savedService struct {
	Key   structs.ServiceKey
	Index uint64
}

type savedInstance struct {
	Key                      memberKey
	CreateIndex, ModifyIndex uint64
}

func (sv *saver) addCatalog(c *catalog) {
	for r := range c.services.all() {
		add(sv, &sv.section.Services, savedService{r.key, r.index})
	}
	for instance := range present(c.instances.all(), orZero) {
		add(sv, &sv.section.Instances, savedInstance{keyOfInstance(instance), instance.CreateIndex, instance.ModifyIndex})
	}
}

func (l *loader) recountInstances(alloc *structs.Allocation) {
	for key, instance := range l.instancesDue(alloc) {
		l.catalog.replace(key, nil, instance)
	}
}

func (l *loader) loadCatalogIndexes(s *section) {
	for _, saved := range s.Services {
		if l.catalog.services.get(saved.Key) != nil {
			l.catalog.services.edit(saved.Key).index = saved.Index
		}
	}
	for _, saved := range s.Instances {
		if instance := orZero(l.catalog.instances.get(saved.Key)); instance != nil {
			instance.CreateIndex, instance.ModifyIndex = saved.CreateIndex, saved.ModifyIndex
		}
	}
}
