package appdriver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/structs"
)

// DeleteVolumesOptions qualifies [Driver.DeleteVolumes].
type DeleteVolumesOptions struct {
	// Force forgets what is on a node that is down or purged, and so leaves its data there.
	// Otherwise the call waits for the node to come back.
	Force bool
}

func byName(a, b *structs.DynamicVolume) int { return cmp.Compare(a.Name, b.Name) }

func (d *driver) volumes(ctx context.Context, app *App) ([]*structs.DynamicVolume, error) {
	volumes, _, err := d.cluster.Volumes(ctx, app.volumeFilter(), structs.Wait{})
	slices.SortStableFunc(volumes, byName)
	return volumes, err
}

func (d *driver) GetVolumes(ctx context.Context, app *App) ([]*structs.DynamicVolume, error) {
	return get("GetVolumes", app, func() ([]*structs.DynamicVolume, error) { return d.volumes(ctx, app) })
}

func (d *driver) GetVolumeParameters(ctx context.Context, app *App) (map[string]map[string]string, error) {
	return get("GetVolumeParameters", app, func() (map[string]map[string]string, error) {
		volumes, err := d.volumes(ctx, app)
		parameters := map[string]map[string]string{}
		for _, volume := range volumes {
			parameters[volume.Name] = maps.Clone(volume.Parameters)
		}
		return parameters, err
	})
}

func volumeObstacle(volume *structs.DynamicVolume) diagnosis.Obstacle {
	return storageObstacle(fmt.Sprintf("volume %q (%.8s)", volume.Name, volume.ID), volume.VolumeProgress)
}

func storageObstacle(what string, progress structs.VolumeProgress) diagnosis.Obstacle {
	o := diagnosis.Obstacle{Kind: diagnosis.KindVolume, Message: fmt.Sprintf("%s is %s", what, progress.State)}
	if progress.Cause != "" {
		o.Message += ": " + progress.Cause
	}
	return o
}

func unreadyVolumes(volumes []*structs.DynamicVolume) (obstacles []diagnosis.Obstacle) {
	for _, volume := range volumes {
		if volume.State != structs.VolumeReady {
			obstacles = append(obstacles, volumeObstacle(volume))
		}
	}
	return obstacles
}

// awaitVolumes waits until the nodes have no work left on the app's volumes, and then wants judge to find nothing wrong.
func (d *driver) awaitVolumes(ctx context.Context, app *App, judge func([]*structs.DynamicVolume) []diagnosis.Obstacle) error {
	_, err := diagnose.Await(ctx, func(ctx context.Context, wait structs.Wait) (diagnosis.Verdict, uint64, error) {
		volumes, index, err := d.cluster.Volumes(ctx, app.volumeFilter(), wait)
		slices.SortStableFunc(volumes, byName)
		busy := slices.ContainsFunc(volumes, func(v *structs.DynamicVolume) bool { return v.State.Busy() })
		return diagnosis.Verdict{Obstacles: judge(volumes), Final: !busy}, index, err
	})
	return d.blameSurroundings(ctx, app, err)
}

func (d *driver) InspectVolumes(ctx context.Context, app *App) error {
	return do("InspectVolumes", app, func() error {
		jobs, err := d.currentJobs(ctx, app)
		if errors.Is(err, structs.ErrNotFound) { // It was destroyed, and has at least what it began with.
			jobs, err = app.jobs(), nil
		}
		if err != nil {
			return err
		}
		var volumes []*structs.DynamicVolume
		err = d.awaitVolumes(ctx, app, func(found []*structs.DynamicVolume) []diagnosis.Obstacle {
			volumes = found
			return append(missingVolumes(app.volumeSets(jobs), found), unreadyVolumes(found)...)
		})
		if err != nil {
			return err
		}
		return d.checkKeepers(ctx, volumes)
	})
}

func missingVolumes(sets []volumeSet, found []*structs.DynamicVolume) (obstacles []diagnosis.Obstacle) {
	accounted := map[string]bool{}
	for _, volume := range found {
		accounted[volume.Name] = true
	}
	for _, set := range sets {
		for _, spec := range set.specs {
			if !accounted[spec.Name] {
				obstacles = append(obstacles, diagnosis.Obstacle{Kind: diagnosis.KindVolume, Message: fmt.Sprintf("volume %q does not exist", spec.Name)})
			}
			accounted[spec.Name] = true
		}
	}
	return obstacles
}

// checkKeepers is needed because a volume stays ready while its node is away.
func (d *driver) checkKeepers(ctx context.Context, volumes []*structs.DynamicVolume) error {
	for _, volume := range volumes {
		node, _, err := d.cluster.Node(ctx, volume.NodeID, structs.Wait{})
		if err != nil {
			return &Error{Node: volume.NodeID, Err: fmt.Errorf("volume %q: %w", volume.Name, err)}
		}
		if node.Status != structs.NodeReady {
			return &Error{Node: node.Name, Err: structs.ErrConflict.Withf("it is %s, and has volume %q", node.Status, volume.Name)}
		}
	}
	return nil
}

func (d *driver) DeleteVolumes(ctx context.Context, app *App, options DeleteVolumesOptions) error {
	return undo("DeleteVolumes", app, func() error {
		// Refusing here keeps the unused volumes of a running app, which the server would let go.
		if keys, err := d.listJobs(ctx, app); err != nil {
			return err
		} else if len(keys) > 0 {
			return structs.ErrConflict.Withf("it still has the job %q; destroy it first", keys[0].ID)
		}
		if err := d.awaitExit(ctx, app); err != nil {
			return err
		}
		// Snapshots go first, as one that is still being made holds its volume.
		if err := d.deleteSnapshots(ctx, app, options); err != nil {
			return err
		}
		if err := d.deleteVolumes(ctx, app, options); err != nil {
			return err
		}
		return d.releaseNamespace(ctx, app)
	})
}

func (d *driver) deleteVolumes(ctx context.Context, app *App, options DeleteVolumesOptions) error {
	volumes, err := d.volumes(ctx, app)
	if err != nil {
		return err
	}
	for _, volume := range volumes {
		if err := unlessGone(d.cluster.DeleteVolume(ctx, volume.ID, structs.DeleteVolumeOptions{Force: options.Force})); err != nil {
			return fmt.Errorf("deleting volume %q: %w", volume.Name, err)
		}
	}
	return d.awaitVolumes(ctx, app, func(left []*structs.DynamicVolume) (obstacles []diagnosis.Obstacle) {
		for _, volume := range left {
			obstacles = append(obstacles, volumeObstacle(volume))
		}
		return obstacles
	})
}
