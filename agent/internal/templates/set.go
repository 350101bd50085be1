// Package templates renders a task's templates, and renders them again when what
// they read changes. The language is Go's text/template with the functions of
// consul-template and sprig.
//
// A rendering never waits. What it reads comes from watches, and if one has no
// answer yet the result is thrown away, and it is done again when there is one.
package templates

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/taskfs"
	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/structs"
)

// retryWrite is how long after a failed write it is tried again.
const retryWrite = 5 * time.Second

// ErrClosed is returned by a [Set] that has been closed.
var ErrClosed = errors.New("the templates are closed")

// Owner is a user and a group.
type Owner = taskfs.Owner

// Config is what a task's templates are rendered from.
type Config struct {
	Templates []structs.Template // their paths are interpolated, and their Data is not
	Dirs      driver.Dirs
	Env       map[string]string // the task's
	// Resolve gives attr.x, meta.x and node.x to the function env. It may be nil.
	Resolve  func(name string) (string, bool)
	AllocID  string
	Task     string
	StateDir string // the agent's own folder for this task's templates, which need not exist
	Owner    *Owner // of files with no uid or gid of their own; nil means the agent
	// Lookup is a blocking query. It is called from many goroutines, and must
	// return when its context ends.
	Lookup func(context.Context, structs.Lookup, structs.Wait) (structs.Found, uint64, error)
	// Note adds an event to the task. Only Render and Next call it. It may be nil.
	Note func(message string)
	// Changing is called by Next before it replaces a file whose change_mode calls
	// for an action, so that the action can outlast the agent. It may be nil.
	Changing func(destination string)
}

// Set is the templates of one task. Only one call of Render or Next may be under
// way at a time. Env and Close may be called at any time.
type Set struct {
	config  Config
	disk    taskfs.FS
	targets []*target
	watches *watches
	noted   map[string]bool // the causes of waiting that have been told, and still hold
	changed changes         // written, and not yet reported
	inUse   bool            // the task may have read the files
}

// New checks the templates. It reads no file, so a source may be downloaded later.
func New(config Config) (*Set, error) {
	s := &Set{config: config, disk: taskfs.New(config.Dirs)}
	for _, spec := range config.Templates {
		t, err := newTarget(spec, config)
		if err != nil {
			return nil, fmt.Errorf("template %q: %w", spec.Destination, err)
		}
		s.targets = append(s.targets, t)
	}
	s.watches = newWatches(config, s.disk)
	return s, nil
}

// Render blocks until every template is on disk, and notes what it is waiting for.
// An error is permanent. Files that are already right are left alone, and are no
// part of the change.
func (s *Set) Render(ctx context.Context) (Change, error) {
	for {
		done := true
		for _, t := range s.targets {
			if !t.onDisk && !t.waiting() || s.isStale(t) || isDue(t.due) {
				if err := s.update(ctx, t); err != nil {
					return Change{}, err
				}
			}
			done = done && t.onDisk
		}
		s.tidy()
		if done {
			s.inUse = true
			return s.changed.take(s.targets), nil
		}
		if err := s.sleep(ctx, time.Time{}); err != nil {
			return Change{}, err
		}
	}
}

// Resume takes over an earlier Set's files, in place of Render. Next then finds
// out which are out of date, and reports them with those that were left unheeded.
func (s *Set) Resume(unheeded []string) {
	s.inUse = true
	for _, t := range s.targets {
		if t.due = time.Now(); slices.Contains(unheeded, t.Destination) {
			s.changed.add(t)
		}
	}
}

// Next blocks, after Render or Resume, until a file has changed and its splay
// has passed. After an error the template's file is as it was and no change is
// lost, so the caller may either fail the task or call Next again.
func (s *Set) Next(ctx context.Context) (Change, error) {
	for {
		wake, err := s.sweep(ctx)
		if err != nil {
			return Change{}, err
		}
		if isDue(s.changed.due) {
			// An answer that came in mid-sweep has reached only the later templates,
			// and one change must not cost two restarts.
			if _, err := s.sweep(ctx); err != nil {
				return Change{}, err
			}
			return s.changed.take(s.targets), nil
		}
		if err := s.sleep(ctx, pqueue.Earliest(wake, s.changed.due)); err != nil {
			return Change{}, err
		}
	}
}

// Env returns the variables of the files with env = true, as they are on disk now.
// A later file overrides an earlier one.
func (s *Set) Env() (map[string]string, error) {
	env := map[string]string{}
	for _, spec := range s.config.Templates {
		if !spec.Env {
			continue
		}
		data, _, err := s.disk.ReadFile(spec.Destination, maxValueBytes)
		if err != nil {
			return nil, fmt.Errorf("template %q: cannot read its file: %w", spec.Destination, err)
		}
		vars, err := parseEnvFile(data)
		if err != nil {
			return nil, fmt.Errorf("template %q: %w", spec.Destination, err)
		}
		maps.Copy(env, vars)
	}
	return env, nil
}

// Close ends all watches, and any call of Render or Next. The files stay.
func (s *Set) Close() { s.watches.close() }

// sweep advances every template, and returns when the next one falls due.
func (s *Set) sweep(ctx context.Context) (wake time.Time, err error) {
	defer s.tidy()
	for _, t := range s.targets {
		if err := s.advance(ctx, t); err != nil {
			return wake, err
		}
		wake = pqueue.Earliest(wake, t.due)
	}
	return wake, nil
}

// advance renders a template again once what it reads has changed and gone quiet.
func (s *Set) advance(ctx context.Context, t *target) error {
	if s.isStale(t) {
		s.watches.catchUp(t.reads)
		t.postpone(time.Now())
	}
	if !isDue(t.due) {
		return nil
	}
	return s.update(ctx, t)
}

func (s *Set) isStale(t *target) bool { return s.watches.changedSince(t.reads) }

// tidy drops the watches that are no longer read, and notes new causes of waiting.
func (s *Set) tidy() {
	read := versions{}
	var causes []string
	for _, t := range s.targets {
		maps.Copy(read, t.reads)
		for _, missing := range t.missing {
			causes = append(causes, fmt.Sprintf("Template %q is waiting for %s", t.Destination, missing))
		}
	}
	s.watches.keepOnly(read)
	for _, trouble := range s.watches.troubles() {
		causes = append(causes, "Templates are waiting for the server: "+trouble)
	}
	holding := map[string]bool{}
	for _, cause := range causes {
		if !s.noted[cause] && !holding[cause] && s.config.Note != nil {
			s.config.Note(cause)
		}
		holding[cause] = true
	}
	s.noted = holding
}

// sleep waits for news from a watch, or until a time if that is not zero.
func (s *Set) sleep(ctx context.Context, until time.Time) error {
	var alarm <-chan time.Time
	if !until.IsZero() {
		alarm = time.After(time.Until(until))
	}
	select {
	case <-s.watches.news:
	case <-alarm:
	case <-s.watches.ctx.Done():
		return ErrClosed
	case <-ctx.Done():
	}
	return ctx.Err()
}

// isDue takes the zero time for never.
func isDue(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }
