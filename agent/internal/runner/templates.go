package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover-sched/drover/agent/internal/templates"
	"github.com/drover-sched/drover/structs"
)

const (
	defaultScriptTimeout = 5 * time.Second
	renderRetry          = 5 * time.Second
)

// renderer keeps a task's templates rendered, across its restarts.
type renderer struct {
	set      *templates.Set
	cancel   context.CancelFunc
	watching sync.WaitGroup
}

// renderTemplates returns once the files are there. A restart waits for no
// server, unless its policy asks for fresh files.
func (t *task) renderTemplates(ctx context.Context) error {
	if len(t.spec().Templates) == 0 {
		return nil
	}
	p := t.progress()
	fresh := !p.Rendered || p.Runs > 0 && t.restartPolicy().RenderTemplates
	if t.life.templates != nil && !fresh {
		return nil
	}
	t.stopRendering()
	set, err := t.newTemplates()
	if err != nil {
		return err
	}
	if fresh {
		if _, err := set.Render(ctx); err != nil {
			set.Close()
			return err
		}
		t.change(func(p *progress) { p.Rendered = true })
	}
	t.watchTemplates(set, !fresh)
	return nil
}

// resumeRendering takes over the templates of a task that is running already.
func (t *task) resumeRendering() {
	if len(t.spec().Templates) == 0 {
		return
	}
	if set, err := t.newTemplates(); err != nil {
		t.note(eventTemplate, err.Error())
	} else {
		t.watchTemplates(set, true)
	}
}

func (t *task) newTemplates() (*templates.Set, error) {
	spec, env := t.spec(), t.env(nil)
	config := templates.Config{
		Templates: slices.Clone(spec.Templates), Dirs: dirsOf(t.r.dir, t.name), Env: env.Vars, Resolve: env.Value,
		AllocID: t.r.dir.ID(), Owner: t.owner(env), Lookup: t.r.cfg.Lookup, Note: func(message string) { t.note(eventTemplate, message) },
	}
	for i := range config.Templates {
		template := &config.Templates[i]
		template.Source, template.Destination = env.Expand(template.Source), env.Expand(template.Destination)
	}
	return templates.New(config)
}

// watchTemplates acts on each change. If the files are an earlier rendering's,
// the first thing to find out is whether they are out of date.
func (t *task) watchTemplates(set *templates.Set, inherited bool) {
	ctx, cancel := context.WithCancel(t.life.stopped)
	t.life.templates = &renderer{set: set, cancel: cancel}
	next := set.Next
	if inherited {
		next = set.Render
	}
	t.life.templates.watching.Go(func() {
		for told := ""; ; {
			switch change, err := next(ctx); {
			case ctx.Err() != nil:
				return
			case err == nil:
				next, told = set.Next, ""
				t.applyChange(ctx, change)
			case err.Error() != told:
				// One bad variable would otherwise take down every copy of a service at once.
				told = err.Error()
				t.note(eventTemplate, "Keeping the last good file: "+told)
			default:
				pause(ctx, renderRetry)
			}
		}
	})
}

func (t *task) stopRendering() {
	if r := t.life.templates; r != nil {
		r.cancel()
		r.watching.Wait()
		r.set.Close()
		t.life.templates = nil
	}
}

func (t *task) templateEnv() (map[string]string, error) {
	if t.life.templates == nil {
		return nil, nil
	}
	return t.life.templates.set.Env()
}

func (t *task) applyChange(ctx context.Context, change templates.Change) {
	cause := "Template " + strings.Join(change.Files, ", ") + " was rendered again"
	if change.Restart {
		offer(t.interrupts, &stopReason{eventRestartSignaled, cause + ", and its change_mode is restart", stopRestart})
		return
	}
	if t.current() == nil { // It will read the new files when it starts.
		return
	}
	for _, signal := range change.Signals {
		if err := t.signal(signal, cause+"; sent "+signal); err != nil {
			t.note(eventTemplate, err.Error())
		}
	}
	for _, script := range change.Scripts {
		switch err := t.runScript(ctx, script); {
		case ctx.Err() != nil:
		case err == nil:
			t.note(eventTemplate, cause+"; ran "+script.Command)
		case script.FailOnError:
			t.failForGood(eventTemplate, err.Error())
		default:
			t.note(eventTemplate, err.Error())
		}
	}
}

func (t *task) runScript(ctx context.Context, script structs.ChangeScript) error {
	timeout := cmp.Or(script.Timeout, defaultScriptTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	env, command := t.env(nil), structs.Command{}
	for _, arg := range slices.Concat([]string{script.Command}, script.Args) {
		command.Args = append(command.Args, env.Expand(arg))
	}
	switch code, err := t.r.Exec(ctx, t.name, command, structs.Streams{}); {
	case ctx.Err() != nil:
		return fmt.Errorf("the change_script %s did not end within %s", script.Command, timeout)
	case err != nil:
		return fmt.Errorf("the change_script %s could not run: %w", script.Command, err)
	case code != 0:
		return fmt.Errorf("the change_script %s exited with code %d", script.Command, code)
	}
	return nil
}

// failForGood stops the task, as failed.
func (t *task) failForGood(event, message string) {
	t.life.cancel(&stopReason{event, message, stopFailed})
}
