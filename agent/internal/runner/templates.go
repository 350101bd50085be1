package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/taskenv"
	"github.com/drover-sched/drover/agent/internal/templates"
	"github.com/drover-sched/drover/internal/backoff"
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
	fresh := !p.Rendered || p.Runs > p.OthersRuns && t.restartPolicy().RenderTemplates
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
	} else {
		set.Resume(nil)
	}
	t.watchTemplates(set)
	return nil
}

// resumeRendering takes over the templates of a task that is running already.
func (t *task) resumeRendering(run driver.Handle) {
	if len(t.spec().Templates) == 0 {
		return
	}
	set, err := t.newTemplates()
	if err != nil {
		t.note(eventTemplate, err.Error())
		return
	}
	if _, err := t.readTemplateEnv(set); err != nil {
		t.note(eventTemplate, err.Error())
	}
	p := t.progress()
	if p.Ending != nil { // The next start will heed them.
		p.Unheeded = nil
	}
	set.Resume(p.Unheeded)
	t.hold(run) // or a signal that is due at once would find no run
	t.watchTemplates(set)
}

func (t *task) newTemplates() (*templates.Set, error) {
	spec, env := t.spec(), t.env(nil)
	config := templates.Config{
		Templates: slices.Clone(spec.Templates), Dirs: dirsOf(t.r.dir, t.name), StateDir: t.r.dir.TemplatesDir(t.name),
		Env: env.Vars, Resolve: env.Value, AllocID: t.r.dir.ID(), Task: t.name, Owner: t.owner(env), Lookup: t.r.cfg.Lookup,
		Note: func(message string) { t.note(eventTemplate, message) }, Changing: t.oweChange,
	}
	for i := range config.Templates {
		template := &config.Templates[i]
		template.Source, template.Destination = env.Expand(template.Source), env.Expand(template.Destination)
	}
	return templates.New(config)
}

// watchTemplates acts on each change.
func (t *task) watchTemplates(set *templates.Set) {
	ctx, cancel := context.WithCancel(t.life.stopped)
	t.life.templates = &renderer{set: set, cancel: cancel}
	t.life.templates.watching.Go(func() {
		for told := ""; ; {
			switch change, err := set.Next(ctx); {
			case ctx.Err() != nil:
				return
			case err == nil:
				told = ""
				t.applyChange(ctx, change)
			case err.Error() != told:
				// One bad variable would otherwise take down every copy of a service at once.
				told = err.Error()
				t.note(eventTemplate, "Keeping the last good file: "+told)
			default:
				backoff.Sleep(ctx, renderRetry)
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

// templateEnv returns what the templates add to the environment of a run that is
// about to start, and that will therefore see every change so far.
func (t *task) templateEnv() (map[string]string, error) {
	if t.life.templates == nil {
		return nil, nil
	}
	t.change(func(p *progress) { p.Unheeded = nil })
	return t.readTemplateEnv(t.life.templates.set)
}

func (t *task) readTemplateEnv(set *templates.Set) (map[string]string, error) {
	added, err := set.Env()
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	t.fromTemplates = added
	return added, err
}

// runEnv returns the environment of the task's present run.
func (t *task) runEnv() taskenv.Env {
	t.r.mu.Lock()
	added := t.fromTemplates
	t.r.mu.Unlock()
	return t.env(added)
}

// oweChange records that a file is about to change. The file alone would tell the
// next agent that all is well, though the task may not have been told.
func (t *task) oweChange(file string) {
	if !slices.Contains(t.progress().Unheeded, file) {
		t.record(func(p *progress) { p.Unheeded = slices.Concat(p.Unheeded, []string{file}) })
	}
}

func (t *task) applyChange(ctx context.Context, change templates.Change) {
	cause := "Template " + strings.Join(change.Files, ", ") + " was rendered again"
	if change.Restart {
		offer(t.interrupts, &stopReason{eventRestartSignaled, cause + ", and its change_mode is restart", stopRestart})
		return
	}
	// A task that is not running will read the new files when it starts.
	if len(change.Signals)+len(change.Scripts) == 0 || t.current() == nil {
		return
	}
	t.tellOfChange(ctx, change, cause)
	t.record(func(p *progress) {
		p.Unheeded = slices.DeleteFunc(slices.Clone(p.Unheeded), func(file string) bool { return slices.Contains(change.Files, file) })
	})
}

func (t *task) tellOfChange(ctx context.Context, change templates.Change, cause string) {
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
	env, command := t.runEnv(), structs.Command{}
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
