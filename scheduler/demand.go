package scheduler

import (
	"math"
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// Demand is what an evaluation could not place, kept to tell which changes are
// worth another try. It may err towards yes, and never towards no.
type Demand struct {
	unmet    []*unmet
	preempts bool              // so that what a node holds is no guide to whether it would do
	awaited  []string          // nodes where preemption waits for exits, and must look elsewhere if they close
	quota    *structs.Holdings // the least that one which its quota refused needs; nil if none was
}

// unmet is the failed placements of one request.
type unmet struct {
	request  *request
	distinct tallies
	nodes    map[string]bool                  // the only ones that would do; nil means any
	replaced map[string][]*structs.Allocation // by node: whose room the placements may use
}

func (d *Demand) add(req *request, distinct tallies, place reconcile.Place) {
	if len(d.unmet) == 0 || d.unmet[len(d.unmet)-1].request != req {
		d.unmet = append(d.unmet, &unmet{request: req, distinct: distinct})
	}
	u := d.unmet[len(d.unmet)-1]
	if place.Node != nil {
		if u.nodes == nil {
			u.nodes = map[string]bool{}
		}
		u.nodes[place.Node.ID] = true
	}
	if alloc := replacedBy(place); alloc != nil {
		if u.replaced == nil {
			u.replaced = map[string][]*structs.Allocation{}
		}
		u.replaced[alloc.NodeID] = append(u.replaced[alloc.NodeID], alloc)
	}
}

func (d *Demand) addQuota(need structs.Holdings) {
	if q := d.quota; q != nil {
		need = structs.Holdings{
			CPU: min(q.CPU, need.CPU), MemoryMB: min(q.MemoryMB, need.MemoryMB),
			Allocations: min(q.Allocations, need.Allocations), Devices: min(q.Devices, need.Devices),
		}
	}
	d.quota = &need
}

// Least returns two lower bounds, which let a broker pass over most demands cheaply:
// on the room that a node must have free for CouldUse to say yes, and on what the
// namespace's quota must leave. Either is beyond any real amount if it cannot help.
func (d *Demand) Least() (room structs.Size, quota structs.Holdings) {
	room, quota = structs.Size{CPU: math.MaxInt, MemoryMB: math.MaxInt, DiskMB: math.MaxInt}, structs.Holdings{Allocations: math.MaxInt}
	for _, u := range d.unmet {
		byProperty := slices.ContainsFunc(u.distinct, func(t *tally) bool { return !t.hosts })
		if room = room.Min(u.request.size); d.preempts || u.replaced != nil || byProperty {
			room = structs.Size{}
		}
	}
	if d.quota != nil {
		quota = *d.quota
	}
	return room, quota
}

// CouldUse reports whether a node, as it now is, could hold one of the
// allocations, or has freed a distinct property's value for another node.
func (d *Demand) CouldUse(node *structs.Node, used structs.Usage) (could bool) {
	defer func() { could = could || recover() != nil }() // A plug-in's panic is for an evaluation to report.
	if d.preempts {
		used = structs.Usage{}
	}
	return slices.Contains(d.awaited, node.ID) || slices.ContainsFunc(d.unmet, func(u *unmet) bool {
		return u.distinct.outdatedBy(node) || node.Schedulable() && u.couldUse(node, used)
	})
}

func (u *unmet) couldUse(node *structs.Node, used structs.Usage) bool {
	replaced := u.replaced[node.ID]
	if u.nodes != nil && !u.nodes[node.ID] || replaced == nil && node.Lacks(used, u.request.size) != "" {
		return false
	}
	if u.request.broken(node) {
		return false
	}
	// A host that has a copy stays ruled out until a sibling ends, whereas a
	// property's counts move whenever a node changes its attributes.
	if c, refused := u.distinct.refuse(node); refused && replaced == nil && (c.tally.hosts || c.missing) {
		return false
	}
	fits := func(used structs.Usage) bool { return u.request.fit(node, used, 0).lacks == "" }
	if replaced == nil {
		return fits(used)
	}
	return slices.ContainsFunc(replaced, func(a *structs.Allocation) bool { return fits(used.Without(a.Size, a.Claims)) })
}

// WaitsOnSiblings reports whether the end of one of the job's own allocations
// could help, whatever becomes of its node.
func (d *Demand) WaitsOnSiblings() bool {
	return slices.ContainsFunc(d.unmet, func(u *unmet) bool { return u.distinct != nil })
}
