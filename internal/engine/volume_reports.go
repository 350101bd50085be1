package engine

import (
	"cmp"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// ReportVolume stores a node's answer about one of its volumes or snapshots. It
// drops one to any but the last request, so repeats and late answers are harmless.
func (e *Engine) ReportVolume(auth structs.NodeAuth, report structs.VolumeReport) (structs.Receipt, error) {
	_, err := e.state.Authenticate(auth)
	if err := cmp.Or(err, report.Validate()); err != nil {
		return structs.Receipt{}, err
	}
	switch volume, snapshot := e.state.Volume(report.ID), e.state.VolumeSnapshot(report.ID); {
	case volume != nil && volume.NodeID != auth.ID, snapshot != nil && snapshot.NodeID != auth.ID:
		return structs.Receipt{}, structs.ErrDenied.Withf("%s is on another node", report.ID)
	case volume != nil && volume.RequestIndex == report.RequestIndex:
		return e.settleVolume(volume, report), nil
	case snapshot != nil && snapshot.RequestIndex == report.RequestIndex && snapshot.State.Busy():
		return e.write(nil, settleSnapshot(*snapshot, report)), nil
	}
	return e.write(nil), nil
}

// settleVolume also hears of a folder that has gone since it was ready, or has come back.
func (e *Engine) settleVolume(old *structs.DynamicVolume, report structs.VolumeReport) structs.Receipt {
	if old.State == structs.VolumeDeleting && report.Error == "" {
		return e.forgetVolume(old)
	}
	volume := *old
	volume.State, volume.Cause, volume.RestoreFrom = structs.VolumeUnavailable, cmp.Or(report.Error, "its node gave no path"), ""
	if report.Path != "" {
		volume.State, volume.Cause, volume.Path, volume.ReadOnly = structs.VolumeReady, report.Error, report.Path, report.ReadOnly
	}
	if volume.VolumeProgress == old.VolumeProgress && volume.Path == old.Path && volume.ReadOnly == old.ReadOnly {
		return e.write(nil)
	}
	return e.putVolume(volume)
}

func settleSnapshot(snapshot structs.VolumeSnapshot, report structs.VolumeReport) state.Command {
	switch {
	case report.Error != "":
		snapshot.State, snapshot.Cause = structs.VolumeUnavailable, report.Error
	case snapshot.State == structs.VolumeDeleting:
		return state.ForgetVolumeSnapshot{ID: snapshot.ID}
	default:
		snapshot.State, snapshot.SizeBytes = structs.VolumeReady, report.SizeBytes
	}
	return state.PutVolumeSnapshot{Snapshot: snapshot}
}
