package appdriver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/structs"
)

// ScheduleOptions qualifies [Driver.Schedule]. The zero value runs every app on any node.
type ScheduleOptions struct {
	// AppKeys, if any, are the only apps, in the order to schedule them.
	AppKeys []string
	// Nodes, if any, are the only ones that the apps' jobs and volumes may go to, now or later.
	Nodes []string
}

func (d *driver) Schedule(ctx context.Context, instance string, options ScheduleOptions) ([]*App, error) {
	apps, refusal := d.newApps(ctx, instance, options)
	if refusal != nil {
		refusal.Op, refusal.Instance = "Schedule", instance
		return nil, refusal
	}
	var failures []error
	for _, app := range apps {
		app.err = app.failure("Schedule", d.schedule(ctx, app))
		failures = append(failures, app.err)
	}
	return apps, errors.Join(failures...)
}

func (d *driver) newApps(ctx context.Context, instance string, options ScheduleOptions) (apps []*App, refusal *Error) {
	if err := checkName("an instance ID", instance); err != nil {
		return nil, &Error{Err: err}
	}
	nodeIDs, refusal := d.resolveNodes(ctx, options.Nodes)
	if refusal != nil {
		return nil, refusal
	}
	known := slices.Sorted(maps.Keys(d.specs))
	keys := options.AppKeys
	if len(keys) == 0 {
		keys = known
	}
	for i, key := range keys {
		switch {
		case d.specs[key] == nil:
			return nil, &Error{App: key, Err: structs.ErrNotFound.Withf("the directory has no such app%s", suggest.Hint(key, known))}
		case slices.Contains(keys[:i], key):
			return nil, &Error{App: key, Err: structs.ErrInvalid.Withf("it is listed twice; use another instance ID for a second copy")}
		}
		apps = append(apps, &App{spec: d.specs[key], instance: instance, nodeIDs: nodeIDs})
	}
	return apps, nil
}

func (d *driver) schedule(ctx context.Context, app *App) error {
	if err := d.takeNamespace(ctx, app); err != nil {
		return err
	}
	jobs := app.jobs()
	if err := d.provideVolumes(ctx, app, jobs); err != nil {
		return err
	}
	for _, job := range jobs {
		if _, err := d.cluster.SubmitJob(ctx, job, structs.SubmitOptions{IfModifyIndex: new(uint64(0))}); err != nil {
			return fmt.Errorf("submitting job %q: %w", job.ID, err)
		}
	}
	return nil
}

// takeNamespace accepts one that has only volumes, so that an instance can be destroyed and come back to its data.
func (d *driver) takeNamespace(ctx context.Context, app *App) error {
	present, err := d.listJobs(ctx, app)
	if err != nil {
		return err
	}
	if len(present) > 0 {
		return structs.ErrConflict.Withf("namespace %q already has the job %q; destroy that instance, or use another ID", app.Namespace(), present[0].ID)
	}
	app.owned = true
	_, err = d.cluster.UpdateNamespace(ctx, structs.NamespaceUpdate{
		Name: app.Namespace(), Description: fmt.Sprintf("instance %s of app %s, run by the app driver", app.instance, app.Key()),
	})
	if errors.Is(err, structs.ErrDenied) { // An operator may have made it. If not, the next write says so.
		return nil
	}
	return err
}

// jobs returns the spec's, as this instance runs them.
func (a *App) jobs() (jobs []*structs.Job) {
	for _, written := range a.spec.jobs {
		job := written.Copy()
		job.Namespace, job.Constraints = a.Namespace(), append(job.Constraints, a.confinement()...)
		jobs = append(jobs, job)
	}
	return jobs
}

func (a *App) confinement() []structs.Constraint {
	if a.nodeIDs == nil {
		return nil
	}
	return []structs.Constraint{oneOf("${node.unique.id}", a.nodeIDs)}
}

func oneOf(attribute string, values []string) structs.Constraint {
	return structs.Constraint{Attribute: attribute, Operator: "set_contains_any", Value: strings.Join(values, ",")}
}
