package state

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// PutVolume creates or replaces a dynamic volume. In a busy state, it is a new
// request to the volume's node.
type PutVolume struct {
	Volume structs.DynamicVolume // with its ID and its node set
}

func (c PutVolume) apply(w *Writer) {
	volume := &c.Volume
	w.stamp(&volume.VolumeProgress)
	r := w.editStorage(volume.NodeID)
	r.Kept.Volumes = replacing(r.Kept.Volumes, w.Volume(volume.ID), volume)
	*w.storage.volumes.edit(volume.ID) = volume
	w.offerVolumes(volume.NodeID)
}

// ForgetVolume removes a dynamic volume's record.
type ForgetVolume struct {
	ID string // of the volume
}

func (c ForgetVolume) apply(w *Writer) {
	if volume := w.Volume(c.ID); volume != nil {
		r := w.editStorage(volume.NodeID)
		r.Kept.Volumes = replacing(r.Kept.Volumes, volume, nil)
		w.storage.volumes.delete(c.ID)
		w.dropStorageIfEmpty(r)
		w.offerVolumes(volume.NodeID)
	}
}

// PutVolumeSnapshot is [PutVolume] for a snapshot.
type PutVolumeSnapshot struct {
	Snapshot structs.VolumeSnapshot // with its ID and its node set
}

func (c PutVolumeSnapshot) apply(w *Writer) {
	snapshot := &c.Snapshot
	w.stamp(&snapshot.VolumeProgress)
	r := w.editStorage(snapshot.NodeID)
	r.Kept.Snapshots = replacing(r.Kept.Snapshots, w.VolumeSnapshot(snapshot.ID), snapshot)
	*w.storage.snapshots.edit(snapshot.ID) = snapshot
}

// ForgetVolumeSnapshot removes a snapshot's record.
type ForgetVolumeSnapshot struct {
	ID string // of the snapshot
}

func (c ForgetVolumeSnapshot) apply(w *Writer) {
	if snapshot := w.VolumeSnapshot(c.ID); snapshot != nil {
		r := w.editStorage(snapshot.NodeID)
		r.Kept.Snapshots = replacing(r.Kept.Snapshots, snapshot, nil)
		w.storage.snapshots.delete(c.ID)
		w.dropStorageIfEmpty(r)
	}
}

// SetVolumeClaims creates or replaces some of a job's claims, and removes others by ID.
type SetVolumeClaims struct {
	Job    structs.JobKey        // that has them
	Put    []structs.VolumeClaim // with their IDs set
	Remove []string              // by ID
}

func (c SetVolumeClaims) apply(w *Writer) {
	r := w.editJob(c.Job)
	claims, positions := slices.Clone(r.claims), make(map[string]int, len(r.claims))
	for i, claim := range claims {
		positions[claim.ID] = i
	}
	for _, claim := range c.Put {
		claim.ModifyIndex = w.Index()
		if i, known := positions[claim.ID]; known {
			claims[i] = &claim
		} else {
			claim.CreateIndex, claims = w.Index(), append(claims, &claim)
		}
	}
	for _, id := range c.Remove {
		if i, known := positions[id]; known {
			claims[i] = nil
		}
	}
	r.claims = slices.DeleteFunc(claims, isNil)
	w.touchList(listVolumes)
}

func (w *Writer) stamp(p *structs.VolumeProgress) {
	p.ModifyTime, p.ModifyIndex = w.time, w.Index()
	if p.CreateIndex == 0 {
		p.CreateTime, p.CreateIndex = w.time, w.Index()
	}
	if p.State.Busy() {
		p.RequestIndex = w.Index()
	}
}

// replacing returns a copy of a list with one record in the place of another. Either may be nil.
func replacing[T any](list []*T, old, record *T) []*T {
	list = slices.Clone(list)
	if i := slices.Index(list, old); i >= 0 {
		list[i] = record
	} else {
		list = append(list, record)
	}
	return slices.DeleteFunc(list, isNil)
}

func isNil[T any](record *T) bool { return record == nil }

func (w *Writer) editStorage(nodeID string) *storageRow {
	r := w.storage.byNode.edit(nodeID)
	r.NodeID = nodeID
	w.touch(TopicNodeVolumes(nodeID), &r.Index)
	w.touchList(listVolumes)
	return r
}

func (w *Writer) dropStorageIfEmpty(r *storageRow) {
	if len(r.Kept.Volumes)+len(r.Kept.Snapshots) == 0 {
		w.storage.byNode.delete(r.NodeID)
	}
}

// offerVolumes makes a change to a volume a change to its node, which is what
// the scheduler, the verifier and the blocked evaluations all heed.
func (w *Writer) offerVolumes(nodeID string) {
	if known := w.Node(nodeID); known != nil {
		node := *known
		node.Volumes = w.offeredOn(nodeID)
		w.setNode(nodeID, &node)
	}
}
