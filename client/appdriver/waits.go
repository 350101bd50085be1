package appdriver

import (
	"context"
	"sync"

	"github.com/drover-sched/drover/client/appdriver/diagnose"
	"github.com/drover-sched/drover/structs"
)

func (d *driver) WaitForRunning(ctx context.Context, app *App) error {
	return do("WaitForRunning", app, func() error {
		return d.blameSurroundings(ctx, app, d.awaitJobs(ctx, app.Jobs(), diagnose.Running))
	})
}

// awaitJobs waits until one pass finds every job at a goal.
func (d *driver) awaitJobs(ctx context.Context, keys []structs.JobKey, goal diagnose.Goal) error {
	looks := make([]diagnose.Look, len(keys))
	for i, key := range keys {
		looks[i] = diagnose.Judge(d.cluster, key, goal)
	}
	_, err := diagnose.Await(ctx, allOf(looks))
	return err
}

// allOf joins looks into one that wakes when any of them does. It keeps the index of
// each, so it serves one wait, and of what it is asked heeds only whether to block.
func allOf(looks []diagnose.Look) diagnose.Look {
	seen := make([]uint64, len(looks))
	return func(ctx context.Context, wait structs.Wait) (all diagnose.Verdict, latest uint64, _ error) {
		if wait.After > 0 {
			awaitAny(ctx, looks, seen)
		}
		for i, look := range looks {
			verdict, index, err := look(ctx, structs.Wait{})
			if err != nil {
				return all, 0, err
			}
			all.Obstacles, all.Final = append(all.Obstacles, verdict.Obstacles...), all.Final || verdict.Final
			seen[i], latest = index, max(latest, index)
		}
		return all, latest, nil
	}
}

// awaitAny returns when one of the looks has news or fails, which the next pass then finds.
func awaitAny(ctx context.Context, looks []diagnose.Look, seen []uint64) {
	ctx, woken := context.WithCancel(ctx)
	defer woken()
	var waits sync.WaitGroup
	for i, look := range looks {
		waits.Go(func() {
			defer woken()
			_, _, _ = look(ctx, structs.Wait{After: seen[i]})
		})
	}
	waits.Wait()
}
