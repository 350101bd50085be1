package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// PutVolume creates, registers or changes a host volume, which is pending until its node has done the work.
func (c *Client) PutVolume(ctx context.Context, spec structs.VolumeSpec) (*structs.DynamicVolume, error) {
	return rpc.PutVolume.Call(ctx, c.conn, spec)
}

// DeleteVolume has a volume's node delete it, with its data unless it is registered.
func (c *Client) DeleteVolume(ctx context.Context, id string, options structs.DeleteVolumeOptions) (structs.Receipt, error) {
	return rpc.DeleteVolume.Call(ctx, c.conn, id, options)
}

// RestoreVolume has a node replace all that a volume holds with one of its snapshots.
func (c *Client) RestoreVolume(ctx context.Context, snapshotID string) (*structs.DynamicVolume, error) {
	return rpc.RestoreVolume.Call(ctx, c.conn, snapshotID)
}

// AwaitVolume returns a volume once its node has no work left on it, or nil if it is gone.
func (c *Client) AwaitVolume(ctx context.Context, id string) (*structs.DynamicVolume, error) {
	return rpc.AwaitVolume.Call(ctx, c.conn, id)
}

// Volume returns a dynamic host volume.
func (c *Client) Volume(ctx context.Context, id string, wait structs.Wait) (*structs.DynamicVolume, uint64, error) {
	return rpc.Volume.Call(ctx, c.conn, id, wait)
}

// Volumes returns the dynamic host volumes that a filter chooses, in ID order.
func (c *Client) Volumes(ctx context.Context, filter structs.VolumeFilter, wait structs.Wait) ([]*structs.DynamicVolume, uint64, error) {
	return rpc.Volumes.Call(ctx, c.conn, filter, wait)
}

// SnapshotVolume has a volume's node copy it.
func (c *Client) SnapshotVolume(ctx context.Context, volumeID, name string) (*structs.VolumeSnapshot, error) {
	return rpc.SnapshotVolume.Call(ctx, c.conn, volumeID, name)
}

// DeleteVolumeSnapshot has a snapshot's node delete it.
func (c *Client) DeleteVolumeSnapshot(ctx context.Context, id string, options structs.DeleteVolumeOptions) (structs.Receipt, error) {
	return rpc.DeleteVolumeSnapshot.Call(ctx, c.conn, id, options)
}

// AwaitVolumeSnapshot returns a snapshot once its node has no work left on it, or nil if it is gone.
func (c *Client) AwaitVolumeSnapshot(ctx context.Context, id string) (*structs.VolumeSnapshot, error) {
	return rpc.AwaitVolumeSnapshot.Call(ctx, c.conn, id)
}

// VolumeSnapshots returns the snapshots that a filter chooses, in ID order.
func (c *Client) VolumeSnapshots(ctx context.Context, filter structs.VolumeFilter, wait structs.Wait) ([]*structs.VolumeSnapshot, uint64, error) {
	return rpc.VolumeSnapshots.Call(ctx, c.conn, filter, wait)
}

// ReleaseVolumeClaim lets the next allocation of a claim's name take any volume that suits.
func (c *Client) ReleaseVolumeClaim(ctx context.Context, id string) (structs.Receipt, error) {
	return rpc.ReleaseVolumeClaim.Call(ctx, c.conn, id)
}

// VolumeClaims returns the claims on sticky volumes that a filter chooses, job by job.
func (c *Client) VolumeClaims(ctx context.Context, filter structs.VolumeFilter, wait structs.Wait) ([]*structs.VolumeClaim, uint64, error) {
	return rpc.VolumeClaims.Call(ctx, c.conn, filter, wait)
}
