package engine

import (
	"cmp"

	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// These checks keep apart the requests that a node must not work on together.

func (e *Engine) volume(id string) (*structs.DynamicVolume, error) {
	if volume := e.state.Volume(id); volume != nil {
		return volume, nil
	}
	return nil, structs.ErrNotFound.Withf("volume %q not found", id)
}

func (e *Engine) snapshot(id string) (*structs.VolumeSnapshot, error) {
	if snapshot := e.state.VolumeSnapshot(id); snapshot != nil {
		return snapshot, nil
	}
	return nil, structs.ErrNotFound.Withf("snapshot %q not found", id)
}

func (e *Engine) readySnapshot(id string) (*structs.VolumeSnapshot, error) {
	snapshot, err := e.snapshot(id)
	if err == nil && snapshot.State != structs.VolumeReady {
		return nil, structs.ErrConflict.Withf("snapshot %s is %s, not ready", id, snapshot.State)
	}
	return snapshot, err
}

func notReady(volume *structs.DynamicVolume) error {
	return structs.ErrConflict.Withf("volume %q is %s, not ready", volume.Name, volume.State)
}

func (e *Engine) checkUnused(volume *structs.DynamicVolume) error {
	return cmp.Or(e.checkNoAllocs(volume), e.checkNoCopy(volume))
}

func (e *Engine) checkNoAllocs(volume *structs.DynamicVolume) error {
	for _, alloc := range e.state.NodeAllocations(volume.NodeID) {
		if volumeuse.Uses(alloc, volume) {
			return structs.ErrConflict.Withf("volume %q is in use by %s (allocation %s): stop the job, and let it exit", volume.Name, alloc.Name(), alloc.ID)
		}
	}
	return nil
}

func (e *Engine) checkNoCopy(volume *structs.DynamicVolume) error {
	for _, snapshot := range e.state.NodeVolumes(volume.NodeID).Snapshots {
		if snapshot.VolumeID == volume.ID && snapshot.State == structs.VolumePending {
			return structs.ErrConflict.Withf("volume %q is being copied to snapshot %s: wait for that, or delete it", volume.Name, snapshot.ID)
		}
	}
	return nil
}

func (e *Engine) checkNotRead(snapshot *structs.VolumeSnapshot) error {
	for _, volume := range e.state.NodeVolumes(snapshot.NodeID).Volumes {
		if volume.RestoreFrom == snapshot.ID || volume.SnapshotID == snapshot.ID && volume.State == structs.VolumePending {
			return structs.ErrConflict.Withf("snapshot %s is being copied to volume %q: wait for that", snapshot.ID, volume.Name)
		}
	}
	return nil
}

func checkNoVolumesIn(namespace string, all *state.Snapshot) error {
	for volume := range all.Volumes("") {
		if volume.Namespace == namespace {
			return structs.ErrConflict.Withf("namespace %q has the volume %q: delete it first", namespace, volume.Name)
		}
	}
	for snapshot := range all.VolumeSnapshots("") {
		if snapshot.Namespace == namespace {
			return structs.ErrConflict.Withf("namespace %q has the volume snapshot %s: delete it first", namespace, snapshot.ID)
		}
	}
	return nil
}
