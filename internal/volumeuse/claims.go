package volumeuse

import (
	"fmt"
	"slices"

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

// Claims is a job's claims on sticky volumes, indexed. The zero value has none.
type Claims struct {
	byName map[allocName][]*structs.VolumeClaim
	byNode map[string][]*structs.VolumeClaim
}

// IndexClaims indexes one job's claims.
func IndexClaims(claims []*structs.VolumeClaim) (b Claims) {
	if len(claims) > 0 {
		b = Claims{map[allocName][]*structs.VolumeClaim{}, map[string][]*structs.VolumeClaim{}}
	}
	for _, c := range claims {
		name := allocName{c.Group, c.Index}
		b.byName[name], b.byNode[c.NodeID] = append(b.byName[name], c), append(b.byNode[c.NodeID], c)
	}
	return b
}

// Pin returns the claim that keeps a placement to one node, or nil. Previous is
// the allocation that it follows, and is nil if there is none.
func (b Claims) Pin(group *structs.Group, index int, previous *structs.Allocation, canary bool) *structs.VolumeClaim {
	for _, claim := range b.byName[heirOf(group.Name, index, previous, canary)] {
		if _, sticky := stickyRequest(group, claim.VolumeName); sticky {
			return claim
		}
	}
	return nil
}

// Conflict says why an allocation with no claim must keep off a node, or is empty:
// a sibling must be able to come back to its single-writer volume there.
func (b Claims) Conflict(node *structs.Node, group *structs.Group) string {
	for _, claim := range b.byNode[node.ID] {
		request, sticky := stickyRequest(group, claim.VolumeName)
		if !sticky || request.ReadOnly || claim.Group != group.Name {
			continue
		}
		if volume, _ := node.Volume(claim.Job.Namespace, request.Source); Mode(request, volume) == structs.AccessSingleWriter {
			return fmt.Sprintf("volume %q is claimed by %s.%s[%d]", request.Source, claim.Job.ID, claim.Group, claim.Index)
		}
	}
	return ""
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

// AnySticky reports whether a group asks for a sticky volume.
func AnySticky(group *structs.Group) bool {
	return slices.ContainsFunc(group.Volumes, func(v structs.Volume) bool { return v.Sticky })
}

// UpdateClaims returns the command, if any, that keeps a job's claims level with a
// verified plan. The state is that before the plan.
func UpdateClaims(view *state.View, plan *structs.Plan, newID func() string) []state.Command {
	current, claims := view.Job(plan.Job), view.JobVolumeClaims(plan.Job)
	if current == nil || current.Type.PerNode() || len(claims) == 0 && !slices.ContainsFunc(current.Groups, AnySticky) {
		return nil
	}
	k := claimKeeper{view: view, newID: newID, before: IndexClaims(claims), done: map[allocName]bool{}}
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

// claimKeeper works out what one plan does to the claims.
type claimKeeper struct {
	view   *state.View
	newID  func() string
	before Claims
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
