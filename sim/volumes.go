package sim

import "github.com/drover-sched/drover/structs"

// PutVolume creates, registers or changes a host volume. It is pending until its node reports.
func (c *Cluster) PutVolume(spec structs.VolumeSpec) (*structs.DynamicVolume, error) {
	defer c.settle()
	return c.engine.PutVolume(spec)
}

// DeleteVolume asks a volume's node to delete it.
func (c *Cluster) DeleteVolume(id string, options structs.DeleteVolumeOptions) (structs.Receipt, error) {
	return c.settled(c.engine.DeleteVolume(id, options.Force))
}

// SnapshotVolume asks a volume's node to copy it.
func (c *Cluster) SnapshotVolume(volumeID, name string) (*structs.VolumeSnapshot, error) {
	defer c.settle()
	return c.engine.SnapshotVolume(volumeID, name)
}

// DeleteVolumeSnapshot asks a snapshot's node to delete it.
func (c *Cluster) DeleteVolumeSnapshot(id string, options structs.DeleteVolumeOptions) (structs.Receipt, error) {
	return c.settled(c.engine.DeleteVolumeSnapshot(id, options.Force))
}

// RestoreVolume asks a snapshot's node to put it back in its volume.
func (c *Cluster) RestoreVolume(snapshotID string) (*structs.DynamicVolume, error) {
	defer c.settle()
	return c.engine.RestoreVolume(snapshotID)
}

// ReleaseVolumeClaim frees an allocation's name from its sticky volume.
func (c *Cluster) ReleaseVolumeClaim(id string) (structs.Receipt, error) {
	return c.settled(c.engine.ReleaseVolumeClaim(id))
}

// FinishVolumeWork has a node report on all that it was asked to do to its
// volumes and snapshots: as done, or else as failed for a cause.
func (c *Cluster) FinishVolumeWork(nodeID, cause string) error {
	defer c.settle()
	var reports []structs.VolumeReport
	kept := c.State().NodeVolumes(nodeID)
	for _, v := range kept.Volumes {
		report := structs.VolumeReport{ID: v.ID, RequestIndex: v.RequestIndex, Error: cause}
		if cause == "" || v.State == structs.VolumeRestoring {
			report.Path = "/volumes/" + v.ID
		}
		if v.State.Busy() {
			reports = append(reports, report)
		}
	}
	for _, s := range kept.Snapshots {
		if s.State.Busy() {
			reports = append(reports, structs.VolumeReport{ID: s.ID, RequestIndex: s.RequestIndex, Error: cause})
		}
	}
	for _, report := range reports {
		if _, err := c.engine.ReportVolume(authOf(nodeID), report); err != nil {
			return err
		}
	}
	return nil
}
