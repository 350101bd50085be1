package appdriver

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/structs"
)

func (d *driver) Destroy(ctx context.Context, app *App) error {
	return undo("Destroy", app, func() error {
		for { // again, as a periodic job may have launched a child meanwhile
			keys, err := d.listJobs(ctx, app)
			if err != nil || len(keys) == 0 {
				return err
			}
			for _, key := range keys {
				app.notePurge(key)
				if err := unlessGone(d.cluster.StopJob(ctx, key, structs.StopOptions{Purge: true})); err != nil {
					return fmt.Errorf("purging job %q: %w", key.ID, err)
				}
			}
		}
	})
}

func (d *driver) WaitForDestroy(ctx context.Context, app *App) error {
	return undo("WaitForDestroy", app, func() error {
		if err := d.awaitExit(ctx, app); err != nil {
			return err
		}
		return d.releaseNamespace(ctx, app)
	})
}

func (d *driver) awaitExit(ctx context.Context, app *App) error {
	var keys []structs.JobKey
	// Even this first read must outlast a change of leader.
	_, err := diagnose.Await(ctx, func(ctx context.Context, _ structs.Wait) (_ diagnosis.Verdict, _ uint64, err error) {
		keys, err = d.everyJob(ctx, app)
		return diagnosis.Verdict{}, 0, err
	})
	if err != nil {
		return err
	}
	return d.awaitJobs(ctx, keys, diagnose.Stopped)
}

// releaseNamespace leaves one that holds data, or that the caller had no right to make.
func (d *driver) releaseNamespace(ctx context.Context, app *App) error {
	volumes, badVolumes := d.volumes(ctx, app)
	snapshots, badSnapshots := d.snapshots(ctx, app)
	err := errors.Join(badVolumes, badSnapshots)
	if err == nil && len(volumes)+len(snapshots) == 0 {
		err = unlessGone(d.cluster.DeleteNamespace(ctx, app.Namespace()))
	}
	if errors.Is(err, structs.ErrDenied) {
		return nil
	}
	return err
}
