package rpc

import "github.com/drover-sched/drover/structs"

// The methods for host volumes. Package server documents each under the same name.
const (
	PutVolume     Method[structs.VolumeSpec, *structs.DynamicVolume]       = "Volume.Put"
	DeleteVolume  MethodWith[string, structs.DeleteVolumeOptions, receipt] = "Volume.Delete"
	RestoreVolume Method[string, *structs.DynamicVolume]                   = "Volume.Restore"
	AwaitVolume   Method[string, *structs.DynamicVolume]                   = "Volume.Await"
	Volume        Query[string, *structs.DynamicVolume]                    = "Volume.Get"
	Volumes       Query[structs.VolumeFilter, []*structs.DynamicVolume]    = "Volume.List"

	SnapshotVolume       MethodWith[string, string, *structs.VolumeSnapshot]      = "VolumeSnapshot.Create"
	DeleteVolumeSnapshot MethodWith[string, structs.DeleteVolumeOptions, receipt] = "VolumeSnapshot.Delete"
	AwaitVolumeSnapshot  Method[string, *structs.VolumeSnapshot]                  = "VolumeSnapshot.Await"
	VolumeSnapshots      Query[structs.VolumeFilter, []*structs.VolumeSnapshot]   = "VolumeSnapshot.List"

	ReleaseVolumeClaim Method[string, receipt]                             = "VolumeClaim.Release"
	VolumeClaims       Query[structs.VolumeFilter, []*structs.VolumeClaim] = "VolumeClaim.List"

	AssignedVolumes Query[structs.NodeAuth, structs.NodeVolumes]                = "Node.AssignedVolumes"
	ReportVolume    MethodWith[structs.NodeAuth, structs.VolumeReport, receipt] = "Node.ReportVolume"
)
