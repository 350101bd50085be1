package scheduler

import (
	"fmt"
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

// volumeConflict says why the allocation being placed cannot share its volumes on a node, or is empty.
func (p *planner) volumeConflict(slot int, place reconcile.Place) string {
	if len(place.Group.Volumes) == 0 {
		return ""
	}
	node := p.fleet.nodes[slot]
	if conflict := p.volumeWriters().Conflict(node, writerOf(place, "")); conflict != "" || p.request.pin != nil {
		return conflict
	}
	return p.claims.Conflict(node, place.Group)
}

func (p *planner) holdVolumes(slot int, place reconcile.Place, id string) {
	if len(place.Group.Volumes) > 0 {
		p.volumeWriters().Add(p.fleet.nodes[slot], writerOf(place, id))
	}
}

func (p *planner) volumeWriters() *volumeuse.Writers {
	if p.writers == nil {
		p.writers = volumeuse.NewWriters(p.input.allocsOn)
	}
	return p.writers
}

func writerOf(place reconcile.Place, id string) volumeuse.Writer {
	return volumeuse.Writer{ID: id, Job: place.Job, Group: place.Group, Index: place.Index, Previous: idOf(place.Previous), Handover: place.Handover}
}
