package runner

import (
	"context"

	"github.com/drover-sched/drover/agent/internal/artifact"
)

// fetchArtifacts downloads the task's artifacts, once for all its runs.
func (t *task) fetchArtifacts(ctx context.Context) error {
	spec := t.spec()
	if len(spec.Artifacts) == 0 || t.progress().Fetched {
		return nil
	}
	t.note(eventDownloading, "Client is downloading artifacts")
	env := t.env(nil)
	config := artifact.Config{Dirs: dirsOf(t.r.dir, t.name), Limits: t.r.cfg.Artifacts, Env: t.r.cfg.Host().Inherited}
	var placed []string
	config.Owner, config.Placed = t.owner(env), func(place string) { placed = append(placed, place) }
	for _, asked := range spec.Artifacts {
		asked.Source, asked.Destination = env.Expand(asked.Source), env.Expand(asked.Destination)
		asked.Options, asked.Headers = env.ExpandAll(asked.Options), env.ExpandAll(asked.Headers)
		if err := artifact.Fetch(ctx, asked, config); err != nil {
			return err
		}
	}
	t.change(func(p *progress) { p.Fetched, p.Placed = true, placed })
	return nil
}
