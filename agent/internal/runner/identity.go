package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"github.com/drover-sched/drover/agent/internal/taskfs"
	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// giveToken gets a task the workload token that it asks for. That lasts as long as
// the allocation, so it is recorded, and a restart waits for no server.
func (t *task) giveToken(ctx context.Context) error {
	identity := t.spec().Identity
	if identity == (structs.Identity{}) {
		return nil
	}
	switch trial := t.r.trial(); {
	case t.progress().Token != "":
	case trial.restored(): // It must start with or without a server.
		if token, err := t.r.askForToken(ctx, t.name); err != nil {
			t.note(eventFallback, "Starting without a workload token: "+err.Error())
		} else {
			t.change(func(p *progress) { p.Token = token })
		}
	default:
		token, err := t.awaitToken(ctx)
		if err != nil {
			return fmt.Errorf("getting the workload token: %w", err)
		}
		t.change(func(p *progress) { p.Token = token })
	}
	if identity.File == "" {
		return nil
	}
	env := t.env(nil)
	owner, mode := t.owner(env), fs.FileMode(0o600)
	if owner == nil && t.isConfined() { // Its image may choose any user.
		mode = 0o644
	}
	if err := taskfs.New(dirsOf(t.r.dir, t.name)).WriteFile(env.Expand(identity.File), []byte(t.progress().Token), mode, owner); err != nil {
		return fmt.Errorf("writing the workload token to %s: %w", identity.File, err)
	}
	return nil
}

// askForToken makes one brief attempt.
func (r *Runner) askForToken(ctx context.Context, task string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenAllowance)
	defer cancel()
	return r.cfg.Token(ctx, structs.TaskRef{AllocID: r.dir.ID(), Task: task})
}

func (t *task) awaitToken(ctx context.Context) (string, error) {
	for retry := (backoff.Backoff{}); ; {
		token, err := t.r.cfg.Token(ctx, structs.TaskRef{AllocID: t.r.dir.ID(), Task: t.name})
		if err == nil || ctx.Err() != nil || errors.Is(err, structs.ErrInvalid) {
			return token, err
		}
		if retry == (backoff.Backoff{}) {
			t.note(eventTaskSetup, "Waiting for the server to give the workload token: "+err.Error())
		}
		if !backoff.Sleep(ctx, retry.Next()) {
			return "", ctx.Err()
		}
	}
}

// withToken adds the token to some variables, if the task asks for it there and they have none.
func (t *task) withToken(variables map[string]string) map[string]string {
	if !t.spec().Identity.Env {
		return variables
	}
	all := map[string]string{"NOMAD_TOKEN": t.progress().Token}
	maps.Copy(all, variables)
	return all
}
