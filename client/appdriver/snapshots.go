package appdriver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/structs"
)

func oldestFirst(a, b *structs.VolumeSnapshot) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) }

func (d *driver) snapshots(ctx context.Context, app *App) ([]*structs.VolumeSnapshot, error) {
	snapshots, _, err := d.cluster.VolumeSnapshots(ctx, app.volumeFilter(), structs.Wait{})
	slices.SortFunc(snapshots, oldestFirst)
	return snapshots, err
}

func (d *driver) GetSnapshots(ctx context.Context, app *App) ([]*structs.VolumeSnapshot, error) {
	return get("GetSnapshots", app, func() ([]*structs.VolumeSnapshot, error) { return d.snapshots(ctx, app) })
}

func (d *driver) SnapshotVolumes(ctx context.Context, app *App, name string) ([]*structs.VolumeSnapshot, error) {
	return get("SnapshotVolumes", app, func() ([]*structs.VolumeSnapshot, error) {
		var volumes []*structs.DynamicVolume
		err := d.awaitVolumes(ctx, app, func(found []*structs.DynamicVolume) []diagnosis.Obstacle {
			volumes = found
			return unreadyVolumes(found)
		})
		if err != nil {
			return nil, err
		}
		asked := map[string]bool{}
		for _, volume := range volumes {
			snapshot, err := d.cluster.SnapshotVolume(ctx, volume.ID, name)
			if err != nil {
				return nil, fmt.Errorf("copying volume %q: %w", volume.Name, err)
			}
			asked[snapshot.ID] = true
		}
		taken, err := d.awaitSnapshots(ctx, app, func(s *structs.VolumeSnapshot) bool { return asked[s.ID] && s.State != structs.VolumeReady })
		taken = slices.DeleteFunc(taken, func(s *structs.VolumeSnapshot) bool { return !asked[s.ID] })
		if err == nil && len(taken) < len(asked) {
			err = structs.ErrConflict.Withf("a snapshot was deleted while it was being made")
		}
		return taken, err
	})
}

func snapshotObstacle(snapshot *structs.VolumeSnapshot) diagnosis.Obstacle {
	return storageObstacle(fmt.Sprintf("snapshot %.8s of volume %q", snapshot.ID, snapshot.VolumeName), snapshot.VolumeProgress)
}

// awaitSnapshots returns the app's snapshots once none is in the way, and gives up when no node has work on those that are.
func (d *driver) awaitSnapshots(ctx context.Context, app *App, inTheWay func(*structs.VolumeSnapshot) bool) (all []*structs.VolumeSnapshot, err error) {
	_, err = diagnose.Await(ctx, func(ctx context.Context, wait structs.Wait) (v diagnosis.Verdict, index uint64, err error) {
		all, index, err = d.cluster.VolumeSnapshots(ctx, app.volumeFilter(), wait)
		slices.SortFunc(all, oldestFirst)
		v.Final = true
		for _, snapshot := range all {
			if inTheWay(snapshot) {
				v.Obstacles, v.Final = append(v.Obstacles, snapshotObstacle(snapshot)), v.Final && !snapshot.State.Busy()
			}
		}
		return v, index, err
	})
	return all, d.blameSurroundings(ctx, app, err)
}

func (d *driver) deleteSnapshots(ctx context.Context, app *App, options DeleteVolumesOptions) error {
	snapshots, err := d.snapshots(ctx, app)
	if err != nil {
		return err
	}
	for _, snapshot := range snapshots {
		if err := unlessGone(d.cluster.DeleteVolumeSnapshot(ctx, snapshot.ID, structs.DeleteVolumeOptions{Force: options.Force})); err != nil {
			return fmt.Errorf("deleting snapshot %s: %w", snapshot.ID, err)
		}
	}
	_, err = d.awaitSnapshots(ctx, app, func(*structs.VolumeSnapshot) bool { return true })
	return err
}
