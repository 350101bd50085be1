package appdriver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/structs"
)

// Bundle is what a person needs in order to find out what became of an app. It encodes as JSON.
type Bundle struct {
	App, Instance, Namespace string              // as [App] gives them
	Jobs                     []*diagnosis.Report // by ID, children too
	// Notes tells the rest: why scheduling failed, the jobs that are missing, and each volume and snapshot.
	Notes []string
}

// String lays the bundle out for people.
func (b *Bundle) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "App %q, instance %q, in namespace %q\n", b.App, b.Instance, b.Namespace)
	for _, note := range b.Notes {
		fmt.Fprintf(&text, "  * %s\n", note)
	}
	for _, report := range b.Jobs {
		fmt.Fprintf(&text, "\n%s", report)
	}
	return text.String()
}

func (b *Bundle) notef(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

func (d *driver) Describe(ctx context.Context, app *App) (*Bundle, error) {
	return get("Describe", app, func() (*Bundle, error) {
		keys, err := d.everyJob(ctx, app)
		if err != nil {
			return nil, err
		}
		b := &Bundle{App: app.Key(), Instance: app.instance, Namespace: app.Namespace()}
		if app.err != nil {
			b.notef("%v", app.err)
		}
		for _, key := range keys {
			switch report, err := diagnose.Describe(ctx, d.cluster, key, diagnose.DefaultLogBytes); {
			case errors.Is(err, structs.ErrNotFound):
				b.notef("job %q does not exist", key.ID)
			case err != nil:
				b.notef("job %q cannot be described: %v", key.ID, err)
			default:
				b.Jobs = append(b.Jobs, report)
			}
		}
		if len(app.spec.volumes) > 0 {
			d.noteStorage(ctx, app, b)
		}
		return b, nil
	})
}

// noteStorage lists even what no job names, as all of it is once the app is destroyed.
func (d *driver) noteStorage(ctx context.Context, app *App, b *Bundle) {
	volumes, badVolumes := d.volumes(ctx, app)
	for _, volume := range volumes {
		b.notef("%s", volumeObstacle(volume).Message)
	}
	snapshots, badSnapshots := d.snapshots(ctx, app)
	for _, snapshot := range snapshots {
		b.notef("%s", snapshotObstacle(snapshot).Message)
	}
	if err := cmp.Or(badVolumes, badSnapshots); err != nil {
		b.notef("volumes and snapshots cannot be listed: %v", err)
	}
}
