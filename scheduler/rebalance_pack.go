package scheduler

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// packer empties nodes, the least used first. A node is emptied whole or not at all,
// and only onto nodes that are in use and that each group wants no less.
type packer struct {
	*balancer
	tenants map[int][]*tenant // by slot
	inUse   bitset            // by anything but system jobs
	rooted  bitset            // by something that cannot move
}

// pack returns the names of the nodes that it empties.
func (b *balancer) pack(snapshot *state.View) (emptied []string) {
	p := b.newPacker(snapshot)
	for before := -1; len(emptied) > before; {
		before = len(emptied)
		for _, slot := range p.candidates() {
			if p.empty(slot) {
				emptied = append(emptied, b.fleet.nodes[slot].Name)
			}
		}
	}
	slices.Sort(emptied)
	return emptied
}

func (b *balancer) newPacker(snapshot *state.View) *packer {
	p := &packer{balancer: b, tenants: map[int][]*tenant{}}
	for _, g := range b.groups {
		for _, t := range g.tenants {
			p.tenants[t.slot] = append(p.tenants[t.slot], t)
		}
	}
	p.inUse.grow(len(b.fleet.nodes))
	p.rooted.grow(len(b.fleet.nodes))
	for id, slot := range b.fleet.slots {
		work := slices.DeleteFunc(snapshot.NodeAllocations(id), func(a *structs.Allocation) bool {
			return !a.Live() || a.Job.Type == structs.JobTypeSystem || a.Handover != structs.HandoverNone
		})
		p.inUse.set(slot, len(work) > 0)
		p.rooted.set(slot, len(work) > len(p.tenants[slot]))
	}
	return p
}

func (p *packer) candidates() []int {
	slots := slices.DeleteFunc(slices.Collect(p.inUse.all()), p.rooted.has)
	slices.SortFunc(slots, func(a, b int) int {
		return cmp.Or(cmp.Compare(heft(p.fleet.usage[a].Size), heft(p.fleet.usage[b].Size)),
			cmp.Compare(heft(p.fleet.nodes[a].Allocatable()), heft(p.fleet.nodes[b].Allocatable())), cmp.Compare(b, a))
	})
	return slots
}

func (p *packer) empty(from int) bool {
	tenants := p.tenants[from]
	slices.SortFunc(tenants, func(a, b *tenant) int {
		return cmp.Or(cmp.Compare(heft(b.Size), heft(a.Size)), a.alloc.Job.Key().Compare(b.alloc.Job.Key()),
			cmp.Compare(a.alloc.Group, b.alloc.Group), cmp.Compare(a.alloc.Index, b.alloc.Index))
	})
	var before []place
	for _, t := range tenants {
		was := t.place
		noWorse := func(slot int) bool {
			return p.inUse.has(slot) && p.wanted(t.group, slot) >= p.wanted(t.group, from) && p.crowding(t.group, slot) <= p.crowding(t.group, from)
		}
		if !p.move(t, noWorse, structs.AlgorithmBinpack) {
			p.putBack(tenants, before)
			return false
		}
		before = append(before, was)
	}
	for _, t := range tenants {
		p.tenants[t.slot], t.why = append(p.tenants[t.slot], t), "to empty node "+t.alloc.NodeName
	}
	delete(p.tenants, from)
	p.inUse.set(from, false)
	return true
}

func (p *packer) putBack(tenants []*tenant, places []place) {
	for i, was := range places {
		p.shift(tenants[i], -1)
		tenants[i].place = was
		p.shift(tenants[i], 1)
	}
}
