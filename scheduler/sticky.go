package scheduler

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// pinned narrows a request to the node on which a placement has claimed a sticky volume, if it has.
func (p *planner) pinned(req *request, place reconcile.Place) *request {
	if place.Node != nil {
		return req
	}
	claim := p.claims.Pin(place.Group, place.Index, place.Previous, place.Canary)
	if claim == nil {
		return req
	}
	narrowed := *req
	narrowed.pin = claim
	narrowed.rules = slices.Insert(slices.Clone(req.rules), 1, rule{
		key: ruleKey("node", claim.NodeID), reason: p.fleet.pinReason(claim),
		holds: func(node *structs.Node) bool { return node.ID == claim.NodeID },
	})
	return &narrowed
}

func (f *Fleet) pinReason(claim *structs.VolumeClaim) string {
	node, on := f.node(claim.NodeID), fmt.Sprintf("sticky volume %q is on node", claim.VolumeName)
	switch {
	case node == nil:
		return fmt.Sprintf("%s %s, which was purged", on, claim.NodeID)
	case node.Status != structs.NodeReady:
		return fmt.Sprintf("%s %s, which is %s", on, node.Name, node.Status)
	case !node.Eligible():
		return fmt.Sprintf("%s %s, which is drained or ineligible", on, node.Name)
	}
	return on + " " + node.Name
}

// explainPin states the cause where no node was there to be ruled out by it.
func (f *Fleet) explainPin(req *request, failure *structs.PlacementFailure) {
	if req.pin == nil {
		return
	}
	if node, reason := f.node(req.pin.NodeID), f.pinReason(req.pin); failure.Filtered[reason] == 0 && (node == nil || !node.Schedulable()) {
		increment(&failure.Filtered, reason)
	}
}
