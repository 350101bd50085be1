package scheduler

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// A claim on a sticky volume belongs to an allocation's name, so it outlives
// the allocation. Only where a replacement takes another number, as the survivor
// of a scale-down may, do the claims of the two numbers change places.

// allocName is an allocation's name within its job.
type allocName struct {
	group string
	index int
}

// claimBook is a job's claims, indexed.
type claimBook struct {
	byName map[allocName][]*structs.VolumeClaim
	byNode map[string][]*structs.VolumeClaim
}

func newClaimBook(claims []*structs.VolumeClaim) (b claimBook) {
	if len(claims) > 0 {
		b = claimBook{map[allocName][]*structs.VolumeClaim{}, map[string][]*structs.VolumeClaim{}}
	}
	for _, c := range claims {
		name := allocName{c.Group, c.Index}
		b.byName[name], b.byNode[c.NodeID] = append(b.byName[name], c), append(b.byNode[c.NodeID], c)
	}
	return b
}

// heirOf returns the name whose claims a placement takes up.
func heirOf(group string, index int, previous *structs.Allocation, canary bool) allocName {
	if previous != nil && !canary && !previous.Canary {
		index = previous.Index
	}
	return allocName{group, index}
}

func stickyRequest(group *structs.Group, source string) (structs.Volume, bool) {
	i := slices.IndexFunc(group.Volumes, func(v structs.Volume) bool { return v.Sticky && v.Source == source })
	if i < 0 {
		return structs.Volume{}, false
	}
	return group.Volumes[i], true
}

func hasStickyVolume(group *structs.Group) bool {
	return slices.ContainsFunc(group.Volumes, func(v structs.Volume) bool { return v.Sticky })
}

// pinned returns a request that only the node with a placement's claimed volumes can meet.
func (p *planner) pinned(req *request, place reconcile.Place) *request {
	for _, claim := range p.claims.byName[heirOf(place.Group.Name, place.Index, place.Previous, place.Canary)] {
		if _, sticky := stickyRequest(place.Group, claim.VolumeName); sticky && place.Node == nil {
			narrowed := *req
			narrowed.pin = claim
			narrowed.rules = slices.Insert(slices.Clone(req.rules), 1, rule{
				key: ruleKey("node", claim.NodeID), reason: p.fleet.pinReason(claim),
				holds: func(node *structs.Node) bool { return node.ID == claim.NodeID },
			})
			return &narrowed
		}
	}
	return req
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

// claimedByAnother keeps an allocation with no claim off a single-writer volume
// that a sibling must come back to.
func (p *planner) claimedByAnother(node *structs.Node, place reconcile.Place) string {
	if p.request.pin != nil {
		return ""
	}
	for _, claim := range p.claims.byNode[node.ID] {
		request, sticky := stickyRequest(place.Group, claim.VolumeName)
		if !sticky || request.ReadOnly || claim.Group != place.Group.Name {
			continue
		}
		if volume, _ := node.Volume(place.Job.Namespace, request.Source); volumeuse.Mode(request, volume) == structs.AccessSingleWriter {
			return fmt.Sprintf("volume %q is claimed by %s.%s[%d]", request.Source, claim.Job.ID, claim.Group, claim.Index)
		}
	}
	return ""
}

// ClaimsFor returns the command, if any, that keeps a job's claims level with a
// verified plan. The state is that before the plan.
func ClaimsFor(view *state.View, plan *structs.Plan, newID func() string) []state.Command {
	current, claims := view.Job(plan.Job), view.JobVolumeClaims(plan.Job)
	if current == nil || current.Type.PerNode() || len(claims) == 0 && !slices.ContainsFunc(current.Groups, hasStickyVolume) {
		return nil
	}
	k := claimKeeper{view: view, newID: newID, before: newClaimBook(claims), done: map[allocName]bool{}}
	k.change.Job = plan.Job
	for i := range plan.Placements {
		placement, job := &plan.Placements[i], current
		if placement.VersionOf != "" {
			job = view.Allocation(placement.VersionOf).Job
		}
		k.place(placement, job.Group(placement.Group))
	}
	if len(k.change.Put)+len(k.change.Remove) == 0 {
		return nil
	}
	return []state.Command{k.change}
}

type claimKeeper struct {
	view   *state.View
	newID  func() string
	before claimBook
	done   map[allocName]bool
	change state.SetVolumeClaims
}

func (k *claimKeeper) place(placement *structs.Placement, group *structs.Group) {
	name := allocName{placement.Group, placement.Index}
	heir := heirOf(name.group, name.index, k.view.Allocation(placement.Previous), placement.Canary)
	if k.done[name] { // A canary shares its name.
		return
	}
	k.done[name] = true
	if heir != name {
		for _, claim := range k.before.byName[name] {
			moved := *claim
			moved.Index = heir.index
			k.change.Put = append(k.change.Put, moved)
		}
	}
	held := map[string]bool{}
	for _, claim := range k.before.byName[heir] {
		if _, held[claim.VolumeName] = stickyRequest(group, claim.VolumeName); held[claim.VolumeName] {
			k.put(*claim, placement)
		} else if !placement.Canary {
			k.change.Remove = append(k.change.Remove, claim.ID)
		}
	}
	for _, request := range group.Volumes {
		if request.Sticky && !held[request.Source] {
			held[request.Source] = true
			k.put(structs.VolumeClaim{ID: k.newID(), Job: k.change.Job, Group: name.group, VolumeName: request.Source}, placement)
		}
	}
}

func (k *claimKeeper) put(claim structs.VolumeClaim, placement *structs.Placement) {
	volume, _ := k.view.Node(placement.NodeID).Volume(claim.Job.Namespace, claim.VolumeName)
	claim.Index, claim.AllocID, claim.NodeID, claim.VolumeID = placement.Index, placement.ID, placement.NodeID, volume.ID
	k.change.Put = append(k.change.Put, claim)
}
