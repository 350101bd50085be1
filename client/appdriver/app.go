package appdriver

import (
	"context"
	"slices"
	"sync"

	"github.com/drover-sched/drover/structs"
)

// App is the context of one instance of one app, which [Driver.Schedule] returns and the other calls take.
type App struct {
	spec     *spec
	instance string
	nodeIDs  []string // that it is confined to; nil means any
	err      error
	// owned is false if Schedule did not get as far as taking the namespace, which may then be another's.
	owned bool

	mu     sync.Mutex
	purged []structs.JobKey // which no list shows, though their allocations may still run
}

// Key returns the app's key: the name of its folder or file.
func (a *App) Key() string { return a.spec.key }

// Instance returns the instance ID that it was scheduled with.
func (a *App) Instance() string { return a.instance }

// Namespace returns "KEY--INSTANCE", which holds all that the instance has.
func (a *App) Namespace() string { return a.spec.key + "--" + a.instance }

// Jobs returns the keys of the jobs that its files describe.
func (a *App) Jobs() (keys []structs.JobKey) {
	for _, job := range a.spec.jobs {
		keys = append(keys, structs.JobKey{Namespace: a.Namespace(), ID: job.ID})
	}
	return keys
}

// Err returns why scheduling it failed, or nil.
func (a *App) Err() error { return a.err }

func (a *App) volumeFilter() structs.VolumeFilter {
	return structs.VolumeFilter{Namespace: a.Namespace()}
}

func (a *App) notePurge(key structs.JobKey) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.purged = append(a.purged, key)
}

// listJobs returns the jobs that are in the app's namespace now, children too.
func (d *driver) listJobs(ctx context.Context, app *App) (keys []structs.JobKey, err error) {
	summaries, _, err := d.cluster.Jobs(ctx, structs.Wait{})
	for _, summary := range summaries {
		if summary.Job.Namespace == app.Namespace() {
			keys = append(keys, summary.Job)
		}
	}
	return keys, err
}

// everyJob is listJobs, with the jobs that should be there or once were.
func (d *driver) everyJob(ctx context.Context, app *App) ([]structs.JobKey, error) {
	listed, err := d.listJobs(ctx, app)
	app.mu.Lock()
	defer app.mu.Unlock()
	keys := slices.Concat(listed, app.Jobs(), app.purged)
	slices.SortFunc(keys, structs.JobKey.Compare)
	return slices.Compact(keys), err
}

func (d *driver) liveAllocs(ctx context.Context, app *App) (live []*structs.Allocation, err error) {
	keys, err := d.listJobs(ctx, app)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		allocs, _, err := d.cluster.JobAllocations(ctx, key, structs.Wait{})
		if err != nil {
			return nil, err
		}
		for _, alloc := range allocs {
			if alloc.Live() {
				live = append(live, alloc)
			}
		}
	}
	return live, nil
}
