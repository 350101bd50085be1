package appdriver

import (
	"context"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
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
	return func(ctx context.Context, wait structs.Wait) (all diagnosis.Verdict, latest uint64, _ error) {
		if wait.After > 0 {
			if err := awaitAny(ctx, looks, seen); err != nil {
				return all, 0, err
			}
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

// awaitAny returns as the first of the looks does.
func awaitAny(ctx context.Context, looks []diagnose.Look, seen []uint64) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan error, len(looks))
	for i, look := range looks {
		wait := structs.Wait{After: seen[i]}
		go func() {
			_, _, err := look(ctx, wait)
			results <- err
		}()
	}
	return <-results
}
