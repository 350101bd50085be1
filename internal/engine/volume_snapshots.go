package engine

import (
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// SnapshotVolume asks a volume's node to copy it.
func (e *Engine) SnapshotVolume(volumeID, name string) (*structs.VolumeSnapshot, error) {
	volume, err := e.volume(volumeID)
	switch {
	case err != nil:
		return nil, err
	case volume.State != structs.VolumeReady:
		return nil, notReady(volume)
	case len(e.state.NodeVolumes(volume.NodeID).Snapshots) >= maxKeptPerNode:
		return nil, structs.ErrConflict.Withf("node %s has %d snapshots, which is the limit", volume.NodeID, maxKeptPerNode)
	}
	snapshot := structs.VolumeSnapshot{Name: name, Namespace: volume.Namespace, VolumeID: volume.ID, VolumeName: volume.Name, NodeID: volume.NodeID}
	if err := snapshot.Validate(); err != nil {
		return nil, err
	}
	snapshot.ID, snapshot.State = e.config.IDs.New(), structs.VolumePending
	e.write(nil, state.PutVolumeSnapshot{Snapshot: snapshot})
	return e.state.VolumeSnapshot(snapshot.ID), nil
}

// DeleteVolumeSnapshot is DeleteVolume for a snapshot.
func (e *Engine) DeleteVolumeSnapshot(id string, force bool) (structs.Receipt, error) {
	snapshot, err := e.snapshot(id)
	if err != nil {
		return structs.Receipt{}, err
	}
	forget, err := e.mayForget(snapshot.NodeID, force)
	if err == nil && !forget {
		err = e.checkNotRead(snapshot)
	}
	switch {
	case err != nil:
		return structs.Receipt{}, err
	case forget:
		return e.write(nil, state.ForgetVolumeSnapshot{ID: id}), nil
	case snapshot.State == structs.VolumeDeleting:
		return e.write(nil), nil
	}
	doomed := *snapshot
	doomed.State, doomed.Cause = structs.VolumeDeleting, ""
	return e.write(nil, state.PutVolumeSnapshot{Snapshot: doomed}), nil
}

// RestoreVolume asks a node to replace all that a volume holds with one of its snapshots.
func (e *Engine) RestoreVolume(snapshotID string) (*structs.DynamicVolume, error) {
	snapshot, err := e.readySnapshot(snapshotID)
	if err != nil {
		return nil, err
	}
	const instead = "create a volume from the snapshot instead, with snapshot_id"
	volume := e.state.Volume(snapshot.VolumeID)
	switch {
	case volume == nil:
		return nil, structs.ErrConflict.Withf("volume %q was deleted: %s", snapshot.VolumeName, instead)
	case volume.Registered():
		return nil, structs.ErrConflict.Withf("volume %q is registered, and drover never replaces such a directory: %s", volume.Name, instead)
	case volume.RestoreFrom == snapshotID:
		return volume, nil
	case volume.State.Busy():
		return nil, notReady(volume)
	}
	if err := e.checkUnused(volume); err != nil {
		return nil, err
	}
	restoring := *volume
	restoring.RestoreFrom = snapshotID
	return e.askNode(restoring, structs.VolumeRestoring), nil
}
