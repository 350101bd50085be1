package appdriver

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// Group names a group of one of an app's jobs.
type Group struct {
	Job  string // its ID
	Name string // the group's
}

// currentJobs returns the app's jobs as the server has them, in the order of their files.
func (d *driver) currentJobs(ctx context.Context, app *App) (jobs []*structs.Job, err error) {
	for _, key := range app.Jobs() {
		job, _, err := d.cluster.Job(ctx, key, structs.Wait{})
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job.Copy())
	}
	return jobs, nil
}

// scalable leaves out per-node jobs, whose size is that of the cluster.
func scalable(jobs []*structs.Job) map[Group]*structs.Group {
	groups := map[Group]*structs.Group{}
	for _, job := range jobs {
		for _, group := range job.Groups {
			if !job.Type.PerNode() {
				groups[Group{job.ID, group.Name}] = group
			}
		}
	}
	return groups
}

func (d *driver) GetScaleFactorMap(ctx context.Context, app *App) (map[Group]int, error) {
	return get("GetScaleFactorMap", app, func() (map[Group]int, error) {
		jobs, err := d.currentJobs(ctx, app)
		if err != nil {
			return nil, err
		}
		counts := map[Group]int{}
		for name, group := range scalable(jobs) {
			counts[name] = group.Count
		}
		return counts, nil
	})
}

// ScaleApplication submits whole jobs, as a scale of one group begins a deployment that would refuse the next.
func (d *driver) ScaleApplication(ctx context.Context, app *App, counts map[Group]int) error {
	return do("ScaleApplication", app, func() error {
		jobs, err := d.currentJobs(ctx, app)
		if err != nil {
			return err
		}
		changed, err := setCounts(jobs, counts)
		if err != nil {
			return err
		}
		if err := d.provideVolumes(ctx, app, jobs); err != nil {
			return err
		}
		for _, job := range changed {
			if _, err := d.cluster.SubmitJob(ctx, job, structs.SubmitOptions{IfModifyIndex: new(job.ModifyIndex)}); err != nil {
				return fmt.Errorf("scaling job %q: %w", job.ID, err)
			}
		}
		return nil
	})
}

// setCounts edits the jobs, and returns those that it changed if all of them are still valid.
func setCounts(jobs []*structs.Job, counts map[Group]int) (changed []*structs.Job, err error) {
	groups, edited := scalable(jobs), map[string]bool{}
	inOrder := func(a, b Group) int { return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Name, b.Name)) }
	for _, name := range slices.SortedFunc(maps.Keys(counts), inOrder) {
		group := groups[name]
		if group == nil {
			return nil, structs.ErrNotFound.Withf("it has no service or batch job %q with a group %q", name.Job, name.Name)
		}
		if group.Count != counts[name] {
			group.Count, edited[name.Job] = counts[name], true
		}
	}
	for _, job := range jobs {
		if !edited[job.ID] {
			continue
		}
		if err := job.Validate(); err != nil {
			return nil, err
		}
		changed = append(changed, job)
	}
	return changed, nil
}
