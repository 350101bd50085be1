package wire

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Volume is a dynamic host volume.
type Volume struct {
	api.HostVolume
	SnapshotID string `json:",omitempty"` // that it is, or was, first filled from
	Registered bool   // drover never deletes its folder
	Cause      string `json:",omitempty"` // why its node's last work on it failed
}

// VolumeEnvelope is the request to create or register a volume, and the reply.
type VolumeEnvelope struct {
	Volume   *Volume
	Warnings string
}

// VolumeSnapshot is a copy of a volume.
type VolumeSnapshot struct {
	ID, Name, Namespace      string
	VolumeID, VolumeName     string
	NodeID                   string
	State                    api.HostVolumeState
	Cause                    string `json:",omitempty"`
	SizeBytes                int64
	CreateTime, ModifyTime   int64
	CreateIndex, ModifyIndex uint64
}

// ToVolumeSpec returns what a request asks for, without what the server sets.
func ToVolumeSpec(v *Volume) (structs.VolumeSpec, error) {
	spec := structs.VolumeSpec{
		ID: v.ID, Namespace: v.Namespace, Name: v.Name, NodeID: v.NodeID, Pool: v.NodePool,
		Plugin: v.PluginID, Parameters: v.Parameters, HostPath: v.HostPath, SnapshotID: v.SnapshotID,
		CapacityMin: v.RequestedCapacityMinBytes, CapacityMax: v.RequestedCapacityMaxBytes,
		Constraints: convert.List(v.Constraints, func(given *api.Constraint) structs.Constraint {
			c := convert.OrZero(given)
			return structs.Constraint{Attribute: c.LTarget, Operator: c.Operand, Value: c.RTarget}
		}),
	}
	for _, given := range v.RequestedCapabilities {
		c := convert.OrZero(given)
		if c.AttachmentMode != "" && c.AttachmentMode != api.HostVolumeAttachmentModeFilesystem {
			return spec, structs.ErrInvalid.Withf(`attachment_mode: a volume is a directory, so use "file-system", not %s`, fieldpath.Quote(c.AttachmentMode))
		}
		spec.AccessModes = append(spec.AccessModes, structs.AccessMode(c.AccessMode))
	}
	return spec, nil
}

// FromVolumeSpec undoes ToVolumeSpec.
func FromVolumeSpec(s *structs.VolumeSpec) *Volume {
	return &Volume{SnapshotID: s.SnapshotID, Registered: s.Registered(), HostVolume: api.HostVolume{
		ID: s.ID, Namespace: s.Namespace, Name: s.Name, NodeID: s.NodeID, NodePool: s.Pool,
		PluginID: s.Plugin, Parameters: s.Parameters, HostPath: s.HostPath,
		RequestedCapacityMinBytes: s.CapacityMin, RequestedCapacityMaxBytes: s.CapacityMax,
		Constraints: convert.List(s.Constraints, func(c structs.Constraint) *api.Constraint {
			return api.NewConstraint(c.Attribute, c.Operator, c.Value)
		}),
		RequestedCapabilities: convert.List(s.AccessModes, func(mode structs.AccessMode) *api.HostVolumeCapability {
			return &api.HostVolumeCapability{AttachmentMode: api.HostVolumeAttachmentModeFilesystem, AccessMode: api.HostVolumeAccessMode(mode)}
		}),
	}}
}

// FromVolume returns a volume, with the allocations that use it.
func FromVolume(st *state.Snapshot, v *structs.DynamicVolume) *Volume {
	out := FromVolumeSpec(&v.VolumeSpec)
	if !v.Registered() {
		out.HostPath = v.Path
	}
	out.State, out.Cause = api.HostVolumeState(v.State), v.Cause
	out.CreateIndex, out.ModifyIndex, out.CreateTime, out.ModifyTime = v.CreateIndex, v.ModifyIndex, fromTime(v.CreateTime), fromTime(v.ModifyTime)
	users := slices.DeleteFunc(st.NodeAllocations(v.NodeID), func(a *structs.Allocation) bool { return !volumeuse.Uses(a, v) })
	out.Allocations = convert.List(users, nomadStub)
	return out
}

// FromVolumeStub returns a volume as it is listed.
func FromVolumeStub(v *structs.DynamicVolume) *api.HostVolumeStub {
	return &api.HostVolumeStub{
		ID: v.ID, Namespace: v.Namespace, Name: v.Name, PluginID: v.Plugin, NodePool: v.Pool, NodeID: v.NodeID, State: api.HostVolumeState(v.State),
		CreateIndex: v.CreateIndex, ModifyIndex: v.ModifyIndex, CreateTime: fromTime(v.CreateTime), ModifyTime: fromTime(v.ModifyTime),
	}
}

// FromVolumeSnapshot returns a snapshot.
func FromVolumeSnapshot(s *structs.VolumeSnapshot) *VolumeSnapshot {
	return &VolumeSnapshot{
		ID: s.ID, Name: s.Name, Namespace: s.Namespace, VolumeID: s.VolumeID, VolumeName: s.VolumeName, NodeID: s.NodeID,
		State: api.HostVolumeState(s.State), Cause: s.Cause, SizeBytes: s.SizeBytes,
		CreateIndex: s.CreateIndex, ModifyIndex: s.ModifyIndex, CreateTime: fromTime(s.CreateTime), ModifyTime: fromTime(s.ModifyTime),
	}
}

// FromVolumeClaim returns a claim on a sticky volume.
func FromVolumeClaim(c *structs.VolumeClaim) *api.TaskGroupHostVolumeClaim {
	return &api.TaskGroupHostVolumeClaim{
		ID: c.ID, Namespace: c.Job.Namespace, JobID: c.Job.ID, TaskGroupName: c.Group, AllocID: c.AllocID,
		VolumeID: c.VolumeID, VolumeName: c.VolumeName, CreateIndex: c.CreateIndex, ModifyIndex: c.ModifyIndex,
	}
}
