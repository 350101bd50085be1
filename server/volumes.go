package server

import (
	"context"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// PutVolume creates a host volume, registers one if the spec has a HostPath, or
// changes one if it has an ID. The volume is pending until its node has done the
// work: see [Server.AwaitVolume].
func (s *Server) PutVolume(ctx context.Context, spec structs.VolumeSpec) (*structs.DynamicVolume, error) {
	return write(ctx, s, rpc.PutVolume.Bind(spec), func(e *engine.Engine) (*structs.DynamicVolume, error) {
		return e.PutVolume(spec)
	})
}

// DeleteVolume has a volume's node delete it and its data, but not its snapshots.
// A registered volume is only forgotten. One that is in use is refused.
func (s *Server) DeleteVolume(ctx context.Context, id string, options structs.DeleteVolumeOptions) (structs.Receipt, error) {
	return write(ctx, s, rpc.DeleteVolume.Bind(id, options), func(e *engine.Engine) (structs.Receipt, error) {
		return e.DeleteVolume(id, options.Force)
	})
}

// RestoreVolume has a node replace all that a volume holds with one of its
// snapshots. If that fails, the volume is as it was, and has a Cause.
func (s *Server) RestoreVolume(ctx context.Context, snapshotID string) (*structs.DynamicVolume, error) {
	return write(ctx, s, rpc.RestoreVolume.Bind(snapshotID), func(e *engine.Engine) (*structs.DynamicVolume, error) {
		return e.RestoreVolume(snapshotID)
	})
}

// SnapshotVolume has a volume's node copy it. The name is optional.
func (s *Server) SnapshotVolume(ctx context.Context, volumeID, name string) (*structs.VolumeSnapshot, error) {
	return write(ctx, s, rpc.SnapshotVolume.Bind(volumeID, name), func(e *engine.Engine) (*structs.VolumeSnapshot, error) {
		return e.SnapshotVolume(volumeID, name)
	})
}

// DeleteVolumeSnapshot is [Server.DeleteVolume] for a snapshot.
func (s *Server) DeleteVolumeSnapshot(ctx context.Context, id string, options structs.DeleteVolumeOptions) (structs.Receipt, error) {
	return write(ctx, s, rpc.DeleteVolumeSnapshot.Bind(id, options), func(e *engine.Engine) (structs.Receipt, error) {
		return e.DeleteVolumeSnapshot(id, options.Force)
	})
}

// ReleaseVolumeClaim lets the next allocation of a claim's name take any volume that suits.
func (s *Server) ReleaseVolumeClaim(ctx context.Context, id string) (structs.Receipt, error) {
	return write(ctx, s, rpc.ReleaseVolumeClaim.Bind(id), func(e *engine.Engine) (structs.Receipt, error) {
		return e.ReleaseVolumeClaim(id)
	})
}

// AwaitVolume returns a volume once its node has no work left on it, or nil if
// it is gone. If that work failed, the volume has a Cause.
func (s *Server) AwaitVolume(ctx context.Context, id string) (*structs.DynamicVolume, error) {
	st, err := s.awaitVolumes(ctx, func(st *state.Snapshot) bool { return st.Volume(id) == nil || !st.Volume(id).State.Busy() })
	if err != nil {
		return nil, err
	}
	return st.Volume(id), nil
}

// AwaitVolumeSnapshot is [Server.AwaitVolume] for a snapshot.
func (s *Server) AwaitVolumeSnapshot(ctx context.Context, id string) (*structs.VolumeSnapshot, error) {
	st, err := s.awaitVolumes(ctx, func(st *state.Snapshot) bool {
		return st.VolumeSnapshot(id) == nil || !st.VolumeSnapshot(id).State.Busy()
	})
	if err != nil {
		return nil, err
	}
	return st.VolumeSnapshot(id), nil
}

func (s *Server) awaitVolumes(ctx context.Context, done func(*state.Snapshot) bool) (*state.Snapshot, error) {
	for wait := (structs.Wait{}); ; {
		st, index, err := s.Read(ctx, state.TopicVolumes(), wait)
		if err != nil || done(st) {
			return st, err
		}
		wait.After = index
	}
}

// Volume returns a dynamic host volume. A wait ends at any change to a volume,
// a snapshot or a claim, as it does for the lists of those.
func (s *Server) Volume(ctx context.Context, id string, wait structs.Wait) (*structs.DynamicVolume, uint64, error) {
	return query(ctx, s, state.TopicVolumes(), wait, func(st *state.Snapshot) (*structs.DynamicVolume, error) {
		return found(st.Volume(id), "volume", id)
	})
}

// Volumes returns the dynamic host volumes that a filter chooses, in ID order.
func (s *Server) Volumes(ctx context.Context, filter structs.VolumeFilter, wait structs.Wait) ([]*structs.DynamicVolume, uint64, error) {
	return query(ctx, s, state.TopicVolumes(), wait, func(st *state.Snapshot) ([]*structs.DynamicVolume, error) {
		return chosenFrom(st.Volumes(""), visibleVolumes(ctx, st, filter).Volume), nil
	})
}

// VolumeSnapshots returns the snapshots that a filter chooses, in ID order.
func (s *Server) VolumeSnapshots(ctx context.Context, filter structs.VolumeFilter, wait structs.Wait) ([]*structs.VolumeSnapshot, uint64, error) {
	return query(ctx, s, state.TopicVolumes(), wait, func(st *state.Snapshot) ([]*structs.VolumeSnapshot, error) {
		return chosenFrom(st.VolumeSnapshots(""), visibleVolumes(ctx, st, filter).Snapshot), nil
	})
}

// VolumeClaims returns the claims on sticky volumes that a filter chooses, job by job.
func (s *Server) VolumeClaims(ctx context.Context, filter structs.VolumeFilter, wait structs.Wait) ([]*structs.VolumeClaim, uint64, error) {
	return query(ctx, s, state.TopicVolumes(), wait, func(st *state.Snapshot) ([]*structs.VolumeClaim, error) {
		return chosenFrom(st.VolumeClaims(), visibleVolumes(ctx, st, filter).Claim), nil
	})
}

func visibleVolumes(ctx context.Context, st *state.Snapshot, filter structs.VolumeFilter) volumeuse.Filter {
	return volumeuse.NewFilter(&st.View, filter, gate.CallerOf(ctx).SeesVolumes)
}
