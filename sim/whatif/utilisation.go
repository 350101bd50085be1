package whatif

import (
	"maps"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Utilisation is the load on a cluster, or on one of its pools or datacenters.
type Utilisation struct {
	Name          string // empty for the whole cluster
	Before, After Load   // without the changes, and with them
}

// Load sums the nodes that are ready, but for those that are ineligible and not in use.
type Load struct {
	Nodes       Amount            // one is in use if it runs more than system jobs
	Allocations int               // how many
	CPU         Amount            // MHz
	MemoryMB    Amount            // in MiB
	DiskMB      Amount            // in MiB
	Devices     Amount            // how many, of any model
	Custom      map[string]Amount // the resources that the nodes declare
}

// Amount is how much of something is in use, and how much there is for allocations.
type Amount struct {
	Used, Total int // in the resource's own unit
}

func (a *Amount) add(used, total int) { a.Used, a.Total = a.Used+used, a.Total+total }

func utilisation(before, after *state.Snapshot) (cluster Utilisation, pools, datacenters []Utilisation) {
	byPool, byDatacenter := parts{}, parts{}
	measure := func(s *state.Snapshot, side func(*Utilisation) *Load) {
		for node := range s.Nodes("") {
			if load, counts := loadOn(s, node); counts {
				for _, u := range []*Utilisation{&cluster, byPool.named(node.Pool), byDatacenter.named(node.Datacenter)} {
					side(u).add(load)
				}
			}
		}
	}
	measure(before, func(u *Utilisation) *Load { return &u.Before })
	measure(after, func(u *Utilisation) *Load { return &u.After })
	return cluster, byPool.inOrder(), byDatacenter.inOrder()
}

type parts map[string]*Utilisation

func (p parts) named(name string) *Utilisation {
	if p[name] == nil {
		p[name] = &Utilisation{Name: name}
	}
	return p[name]
}

func (p parts) inOrder() (list []Utilisation) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		list = append(list, *p[name])
	}
	return list
}

func loadOn(s *state.Snapshot, node *structs.Node) (load Load, counts bool) {
	_, used := s.NodeUsage(node.ID)
	has := node.Allocatable()
	load = Load{
		Nodes: Amount{Total: 1}, Allocations: used.Allocs, Custom: map[string]Amount{},
		CPU: Amount{used.CPU, has.CPU}, MemoryMB: Amount{used.MemoryMB, has.MemoryMB}, DiskMB: Amount{used.DiskMB, has.DiskMB},
	}
	if slices.ContainsFunc(s.NodeAllocations(node.ID), func(a *structs.Allocation) bool { return !a.Finished() && !a.Job.Type.PerNode() }) {
		load.Nodes.Used = 1
	}
	for _, group := range node.Devices {
		for _, device := range group.Instances {
			if used.HoldsDevice(group.Model, device.ID) {
				load.Devices.add(1, 1)
			} else if device.Healthy {
				load.Devices.add(0, 1)
			}
		}
	}
	for resource, total := range node.Custom {
		load.Custom[resource] = Amount{used.Custom(resource), total}
	}
	return load, node.Status == structs.NodeReady && (node.Eligible() || load.Nodes.Used > 0)
}

func (l *Load) add(other Load) {
	l.Allocations += other.Allocations
	for sum, more := range map[*Amount]Amount{
		&l.Nodes: other.Nodes, &l.CPU: other.CPU, &l.MemoryMB: other.MemoryMB, &l.DiskMB: other.DiskMB, &l.Devices: other.Devices,
	} {
		sum.add(more.Used, more.Total)
	}
	for resource, amount := range other.Custom {
		if l.Custom == nil {
			l.Custom = map[string]Amount{}
		}
		amount.add(l.Custom[resource].Used, l.Custom[resource].Total)
		l.Custom[resource] = amount
	}
}
