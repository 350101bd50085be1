package scheduler

import (
	"maps"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Supposing returns a fleet in which some nodes are new, or have changed, and have been
// given what some per-node jobs would put on them. The first fleet is left as it was.
func (f *Fleet) Supposing(nodes []*structs.Node, perNode []*structs.Job, tenants func(nodeID string) []*structs.Allocation) *Fleet {
	other := &Fleet{
		plugins: f.plugins, slots: maps.Clone(f.slots), sets: make(map[string]*nodeSet, len(f.sets)), changed: slices.Clone(f.changed),
		nodes: cloneWithRoom(f.nodes, len(nodes)), usage: cloneWithRoom(f.usage, len(nodes)),
		rooms: cloneWithRoom(f.rooms, len(nodes)), tenures: cloneWithRoom(f.tenures, len(nodes)),
	}
	for key, set := range f.sets {
		other.sets[key] = &nodeSet{slices.Clone(set.members), set.seen}
	}
	for _, node := range nodes {
		if _, known := other.slots[node.ID]; !known {
			other.add(node, structs.Usage{}, state.Tenure{})
		}
		slot := other.slots[node.ID]
		other.set(slot, node, f.withPerNodeWork(node, other.usage[slot], perNode, tenants(node.ID)))
	}
	return other
}

func cloneWithRoom[T any](list []T, more int) []T {
	return append(make([]T, 0, len(list)+more), list...)
}

func (f *Fleet) withPerNodeWork(node *structs.Node, used structs.Usage, jobs []*structs.Job, tenants []*structs.Allocation) structs.Usage {
	for _, job := range jobs {
		for _, group := range job.Groups {
			there := func(a *structs.Allocation) bool { return a.Live() && a.Group == group.Name && a.Job.Key() == job.Key() }
			req := newRequest(job, group, 0)
			if req.addPlugins(f.plugins); group.Count == 0 || req.broken(node) || slices.ContainsFunc(tenants, there) {
				continue
			}
			if g := req.fit(node, used, 0); g.lacks == "" {
				used = used.With(g.size, g.claims)
			}
		}
	}
	return used
}
