package scheduler

import (
	"reflect"
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// inPlaceOf keeps the update of a group with a fallback policy on its node, with
// room for either version. If the new version may not run there at all, it goes
// elsewhere as any update would.
func (p *planner) inPlaceOf(req *request, place reconcile.Place) (*request, reconcile.Place) {
	old := replacedBy(place)
	if place.Group.Fallback == nil || old == nil || place.StopReason != structs.StatusAllocUpdating {
		return req, place
	}
	node, distinct := p.fleet.node(old.NodeID), p.distinct(place)
	distinct.add(node, -1)
	_, crowded := distinct.refuse(node)
	distinct.add(node, 1)
	if crowded || !node.Schedulable() || req.broken(node) {
		return req, place
	}
	reserving := *req
	reserving.fallsBackTo, place.Node = old, node
	return &reserving, place
}

// reserve adds to a grant what the allocation before it holds.
func (g *grant) reserve(old *structs.Allocation, used structs.Usage) {
	g.fallback.Reserved, g.fallback.Own, g.fallback.Spare = true, g.size, old.Size
	g.size = g.size.Max(old.Size)
	if old.Claims == nil {
		return
	}
	if g.claims == nil {
		g.claims = &structs.Claims{}
	}
	if g.claims.Spare = spareOf(old.Claims); used.Collides(old.Claims) {
		g.lacks = "fallback: an earlier allocation has yet to exit"
	}
}

// mostSpares bounds what a run of updates that get no verdict stacks up.
const mostSpares = 16

// spareOf returns some claims and their spares, without repeats. If there are too many,
// the latest stay, and the oldest, which is that of the last version known to be good.
func spareOf(claims *structs.Claims) (spare *structs.Claims) {
	var layers []structs.Claims
	for ; claims != nil; claims = claims.Spare {
		layer := *claims
		layer.Spare = nil
		if !slices.ContainsFunc(layers, func(later structs.Claims) bool { return reflect.DeepEqual(later, layer) }) {
			layers = append(layers, layer)
		}
	}
	if len(layers) > mostSpares {
		layers = slices.Delete(layers, mostSpares-1, len(layers)-1)
	}
	for _, layer := range slices.Backward(layers) {
		layer.Spare = spare
		spare = &layer
	}
	return spare
}

// inheritedPort returns the port of that label and address that the allocation before had, if it is free, or 0.
func (c *claimer) inheritedPort(old *structs.Allocation, claim *structs.PortClaim) int {
	if old.Claims == nil {
		return 0
	}
	span := c.node.DynamicPorts
	for _, had := range old.Claims.Ports {
		if had.Label == claim.Label && had.IP == claim.IP && span.Min <= had.Port && had.Port <= span.Max && c.portFree(had.IP, had.Port) {
			return had.Port
		}
	}
	return 0
}
