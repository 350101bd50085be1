package state

import (
	"iter"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// volumeTables holds the dynamic volumes and their snapshots, by node and by ID.
// They are apart from the nodes so that they outlive a purged one.
type volumeTables struct {
	byNode    table[string, storageRow]
	volumes   table[string, *structs.DynamicVolume]
	snapshots table[string, *structs.VolumeSnapshot]
}

// storageRow is what one node keeps. Its lists are replaced whole, and its
// fields are stored in snapshots by name.
type storageRow struct {
	NodeID string
	Kept   structs.NodeVolumes
	Index  uint64
}

func newVolumeTables() (t volumeTables) {
	t.byNode.tableSpec = &tableSpec[string, storageRow]{name: "storage", encode: encodeName}
	t.volumes.tableSpec = &tableSpec[string, *structs.DynamicVolume]{name: "volumes", encode: encodeName}
	t.snapshots.tableSpec = &tableSpec[string, *structs.VolumeSnapshot]{name: "volume_snapshots", encode: encodeName}
	return t
}

func (t *volumeTables) load(r storageRow) {
	*t.byNode.edit(r.NodeID) = r
	for _, v := range r.Kept.Volumes {
		*t.volumes.edit(v.ID) = v
	}
	for _, s := range r.Kept.Snapshots {
		*t.snapshots.edit(s.ID) = s
	}
}

// Volume returns a dynamic volume.
func (v *View) Volume(id string) *structs.DynamicVolume { return orZero(v.storage.volumes.get(id)) }

// VolumeSnapshot returns a snapshot of a volume.
func (v *View) VolumeSnapshot(id string) *structs.VolumeSnapshot {
	return orZero(v.storage.snapshots.get(id))
}

// NodeVolumes returns what is kept under a node's ID, even if the node was purged.
func (v *View) NodeVolumes(id string) structs.NodeVolumes {
	return orZero(v.storage.byNode.get(id)).Kept
}

// JobVolumeClaims returns a job's claims on sticky volumes, oldest first.
func (v *View) JobVolumeClaims(key structs.JobKey) []*structs.VolumeClaim {
	return orZero(v.jobs.get(key)).claims
}

// Volumes yields the dynamic volumes in ID order, starting at an ID.
func (s *Snapshot) Volumes(from string) iter.Seq[*structs.DynamicVolume] {
	return present(s.storage.volumes.from(from), orZero)
}

// VolumeSnapshots yields the snapshots of volumes in ID order, starting at an ID.
func (s *Snapshot) VolumeSnapshots(from string) iter.Seq[*structs.VolumeSnapshot] {
	return present(s.storage.snapshots.from(from), orZero)
}

// VolumeClaims yields every claim, job by job.
func (s *Snapshot) VolumeClaims() iter.Seq[*structs.VolumeClaim] {
	return func(yield func(*structs.VolumeClaim) bool) {
		for r := range s.jobs.all() {
			for _, claim := range r.claims {
				if !yield(claim) {
					return
				}
			}
		}
	}
}

// offeredOn returns the value of a node's Volumes.
func (v *View) offeredOn(nodeID string) (offered []structs.OfferedVolume) {
	for _, volume := range v.NodeVolumes(nodeID).Volumes {
		offered = append(offered, structs.OfferedVolume{
			HostVolume: structs.HostVolume{Path: volume.Path, ReadOnly: volume.ReadOnly},
			ID:         volume.ID, Namespace: volume.Namespace, Name: volume.Name, State: volume.State, AccessModes: volume.AccessModes,
		})
	}
	slices.SortFunc(offered, structs.OfferedVolume.Compare)
	return offered
}
