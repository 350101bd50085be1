// Package artifact downloads files and git repositories for a task. Sources are
// written as go-getter has them.
//
// All the work is done in a folder that no task can reach. What comes of it is
// checked, and only then moved into place.
package artifact

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/taskfs"
	"github.com/drover-sched/drover/structs"
)

// Owner is a user and a group.
type Owner = taskfs.Owner

// Config is what an artifact is fetched with.
type Config struct {
	Dirs   driver.Dirs
	Owner  *Owner // for an artifact with chown = true; nil means the agent
	Limits Limits
	// Env is the agent's environment, as NAME=value. Only PATH, the proxy settings
	// and the places of certificates are used.
	Env []string
	// Placed is told of each file or folder that the artifact puts in its
	// destination, by its path in the allocation's folder. It may be nil.
	Placed func(place string)
}

// Limits bounds one artifact.
type Limits struct {
	MaxBytes         int64         // of the download; 0 means 10 GiB
	MaxUnpackedBytes int64         // of the files that come of it; 0 means 20 GiB
	MaxFiles         int           // with folders and links; 0 means 250,000
	Timeout          time.Duration // 0 means 30 minutes
}

func (l Limits) withDefaults() Limits {
	return Limits{
		MaxBytes:         cmp.Or(l.MaxBytes, 10<<30),
		MaxUnpackedBytes: cmp.Or(l.MaxUnpackedBytes, 20<<30),
		MaxFiles:         cmp.Or(l.MaxFiles, 250_000),
		Timeout:          cmp.Or(l.Timeout, 30*time.Minute),
	}
}

// Fetch puts an interpolated artifact in its destination. If it fails, the
// destination is as it was, and an error that may pass is [driver.Transient].
// The same artifact of the same task must not be fetched twice at once.
func Fetch(ctx context.Context, a structs.Artifact, config Config) error {
	src, err := parseSource(a)
	if err != nil {
		return fmt.Errorf("artifact for %q: %w", a.Destination, err)
	}
	config.Limits = config.Limits.withDefaults()
	if !a.Chown {
		config.Owner = nil
	}
	slow := driver.Transient(fmt.Errorf("it took longer than the limit of %v", config.Limits.Timeout))
	ctx, cancel := context.WithTimeoutCause(ctx, config.Limits.Timeout, slow)
	defer cancel()
	if err := fetch(ctx, a, src, config); err != nil {
		return fmt.Errorf("artifact %s: %w", shown(src.url), cmp.Or(context.Cause(ctx), taskfs.Cause(err)))
	}
	return nil
}

// fetchJob is the work on one artifact: it is got into a stage, narrowed, inspected and then placed.
type fetchJob struct {
	structs.Artifact
	Config
	src   source
	stage *stage
	web   *web
}

// result is what is to be put in place.
type result struct {
	path string // in the stage
	name string // what to call it if it is a single file; empty if it is a folder
}

func fetch(ctx context.Context, a structs.Artifact, src source, config Config) error {
	stage, err := newStage(config.Dirs, shown(src.url)+"\x00"+a.Destination)
	if err != nil {
		return fmt.Errorf("cannot make a directory to work in: %w", taskfs.Cause(err))
	}
	defer stage.remove()
	j := &fetchJob{Artifact: a, Config: config, src: src, stage: stage, web: newWeb(a, config.Env)}
	defer j.web.close()
	get := j.getHTTP
	if src.git {
		get = j.getGit
	}
	got, err := get(ctx)
	if err != nil {
		return err
	}
	if got, err = j.narrow(got); err != nil {
		return err
	}
	if err := j.stage.markProgram(got); err != nil {
		return err
	}
	if err := j.inspect(ctx, got.path); err != nil {
		return err
	}
	return j.place(got)
}
