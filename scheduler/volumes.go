package scheduler

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// missingVolume is Nomad's wording, which tools look for.
const missingVolume = "missing compatible host volumes"

func volumeRule(namespace string, request structs.Volume, index int) rule {
	source := volumeuse.Source(request, index)
	explain := func(node *structs.Node) string {
		volume, found := node.Volume(namespace, source)
		if !found || volume.ID == "" && volume.ReadOnly && !request.ReadOnly {
			return missingVolume
		}
		if cause := unfit(request, volume); cause != "" {
			return fmt.Sprintf("volume %q %s", source, cause)
		}
		return ""
	}
	return rule{
		key:     ruleKey("volume", namespace, source, fmt.Sprint(request.ReadOnly), string(request.AccessMode), request.AttachmentMode),
		holds:   func(node *structs.Node) bool { return explain(node) == "" },
		explain: explain,
	}
}

// unfit says why a volume cannot serve a request, whoever else uses it.
func unfit(request structs.Volume, volume structs.OfferedVolume) string {
	switch mode := volumeuse.Mode(request, volume); {
	case volume.State != structs.VolumeReady:
		return "is " + string(volume.State)
	case mode == "" && request.AccessMode != "":
		return "does not offer " + string(request.AccessMode)
	case mode == "" || volume.ReadOnly && !request.ReadOnly:
		return "is read-only"
	case volume.ID != "" && request.AttachmentMode == "block-device":
		return "is not a block device"
	}
	return ""
}

// variesByIndex reports whether a group's allocations differ in their rules.
func variesByIndex(group *structs.Group) bool {
	return slices.ContainsFunc(group.Volumes, func(v structs.Volume) bool { return v.PerAlloc })
}

// AsksForVolumes reports whether the input's job, or an older version that may
// be placed again, has volumes, and so needs VolumeUsers.
func (in *Input) AsksForVolumes() bool {
	asks, seen := volumeuse.Any(in.Job), in.Job
	for _, alloc := range in.Allocs {
		if !asks && alloc.Job != seen {
			asks, seen = volumeuse.Any(alloc.Job), alloc.Job
		}
	}
	return asks
}

// volumeConflict says why the allocation being placed cannot share its volumes on a node, or is empty.
func (p *planner) volumeConflict(slot int, place reconcile.Place) string {
	if len(place.Group.Volumes) == 0 {
		return ""
	}
	node := p.fleet.nodes[slot]
	successorOf := idOf(place.Previous)
	if place.Handover != structs.HandoverNone { // That one goes on writing.
		successorOf = ""
	}
	return cmp.Or(p.volumeWriters().Conflict(node, writerOf(place, ""), successorOf), p.claimedByAnother(node, place))
}

func (p *planner) holdVolumes(slot int, place reconcile.Place, id string) {
	if len(place.Group.Volumes) > 0 {
		p.volumeWriters().Add(p.fleet.nodes[slot], writerOf(place, id))
	}
}

func (p *planner) volumeWriters() *volumeuse.Writers {
	if p.writers == nil {
		users := p.input.VolumeUsers
		if users == nil {
			users = func(string) []*structs.Allocation { return nil }
		}
		p.writers = volumeuse.NewWriters(users)
	}
	return p.writers
}

func writerOf(place reconcile.Place, id string) volumeuse.Writer {
	return volumeuse.Writer{ID: id, Job: place.Job, Group: place.Group, Index: place.Index}
}

// NodeForVolume chooses where a new volume goes: on the node that its spec
// names, or else on the schedulable one that suits it and has the fewest, those
// of the default pool first. If there is none, it counts the nodes by the cause.
func NodeForVolume(spec *structs.VolumeSpec, nodes iter.Seq[*structs.Node]) (best *structs.Node, refused map[string]int) {
	rules := []rule{
		{reason: "not ready and eligible", holds: func(node *structs.Node) bool { return spec.NodeID != "" || node.Schedulable() }},
		{reason: fmt.Sprintf("not in node pool %q", spec.Pool), holds: func(node *structs.Node) bool {
			return spec.Pool == "" || spec.Pool == structs.AllNodePools || spec.Pool == node.Pool
		}},
		{reason: "already has a volume of that name", holds: func(node *structs.Node) bool {
			other, found := node.Volume(spec.Namespace, spec.Name)
			return !found || spec.ID != "" && other.ID == spec.ID
		}},
	}
	rules = appendConstraints(rules, spec.Constraints)
	for node := range nodes {
		if i := slices.IndexFunc(rules, func(r rule) bool { return !r.holds(node) }); i >= 0 {
			increment(&refused, rules[i].reason)
		} else if best == nil || betterForVolume(node, best) {
			best = node
		}
	}
	return best, refused
}

func betterForVolume(a, b *structs.Node) bool {
	if usual := a.Pool == structs.DefaultNodePool; usual != (b.Pool == structs.DefaultNodePool) {
		return usual
	}
	return cmp.Or(cmp.Compare(len(a.Volumes), len(b.Volumes)), cmp.Compare(a.CreateIndex, b.CreateIndex)) < 0
}
