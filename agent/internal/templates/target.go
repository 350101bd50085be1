package templates

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"strconv"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/structs"
)

// target is one template, and how its file stands.
type target struct {
	structs.Template
	mode    fs.FileMode
	owner   *Owner
	program *program // nil until its source has been read

	reads      versions // what its last rendering saw
	unanswered bool     // a watch among them had no answer yet
	missing    []string // what it needs that does not exist

	onDisk bool

	staleSince, due time.Time // zero unless it is to be rendered again
}

func newTarget(spec structs.Template, config Config) (*target, error) {
	mode, err := strconv.ParseUint(cmp.Or(spec.Perms, "0644"), 8, 12)
	if err != nil {
		return nil, fmt.Errorf(`perms %q is not an octal file mode such as "0644"`, spec.Perms)
	}
	t := &target{Template: spec, mode: fs.FileMode(mode).Perm(), owner: ownerOf(spec, config.Owner)}
	if spec.Data != "" || spec.Source == "" {
		err = t.compile(spec.Data)
	}
	return t, err
}

func ownerOf(spec structs.Template, fallback *Owner) *Owner {
	nobody := Owner{UID: -1, GID: -1}
	owner := *cmp.Or(fallback, &nobody)
	if spec.UID != nil && *spec.UID >= 0 {
		owner.UID = *spec.UID
	}
	if spec.GID != nil && *spec.GID >= 0 {
		owner.GID = *spec.GID
	}
	if owner == nobody {
		return nil
	}
	return &owner
}

func (t *target) compile(text string) error {
	program, faults := compile(text, t.LeftDelimiter, t.RightDelimiter, library())
	if len(faults) > 0 {
		return faults[0]
	}
	t.program = program
	return nil
}

func (t *target) waiting() bool { return t.unanswered || len(t.missing) > 0 }

// postpone sets when to render after a change: once all has been quiet for the
// minimum wait, or the maximum has passed.
func (t *target) postpone(now time.Time) {
	if t.unanswered { // it has waited already, and only lacked this answer
		t.due = now
		return
	}
	t.staleSince = pqueue.Earliest(t.staleSince, now)
	t.due = pqueue.Earliest(now.Add(t.WaitMin), t.staleSince.Add(cmp.Or(t.WaitMax, 4*t.WaitMin)))
}

// update renders a template and, unless it has to wait, brings its file up to date.
func (s *Set) update(ctx context.Context, t *target) error {
	err := s.renderAndStore(ctx, t)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case s.watches.ctx.Err() != nil:
		return ErrClosed
	}
	return fmt.Errorf("template %q: %w", t.Destination, err)
}

func (s *Set) renderAndStore(ctx context.Context, t *target) error {
	if t.Once && s.isStamped(t, onceStamp) {
		t.onDisk, t.due = true, time.Time{}
		return nil
	}
	if err := s.load(t); err != nil {
		return err
	}
	t.due = time.Now() // so that a rendering which is interrupted is done again
	s.watches.catchUp(t.reads)
	r, err := render(ctx, t, &s.config, s.watches)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	t.staleSince, t.due = time.Time{}, time.Time{}
	if r == nil {
		return err
	}
	t.observe(r)
	if t.waiting() {
		return nil // any error may be for want of what it waits for
	}
	if err == nil && t.Env {
		_, err = parseEnvFile(r.output.Bytes())
	}
	if err != nil {
		return err
	}
	if err := s.store(t, r); err != nil {
		t.due = time.Now().Add(retryWrite)
		return fmt.Errorf("cannot write its file: %w", err)
	}
	if t.onDisk = true; t.Once {
		t.reads = nil
	}
	return nil
}

func (t *target) observe(r *run) {
	t.unanswered = r.unanswered
	if r.unanswered && t.reads != nil {
		// It may have stopped short of what it still needs, so drop nothing yet.
		maps.Copy(t.reads, r.reads)
		return
	}
	t.reads, t.missing = r.reads, nil
	if !r.unanswered {
		t.missing = r.missing
	}
}

func (s *Set) load(t *target) error {
	if t.program != nil {
		return nil
	}
	data, _, err := s.disk.ReadFile(t.Source, maxFileBytes)
	if err != nil {
		return fmt.Errorf("cannot read its source %q: %w", t.Source, err)
	}
	return t.compile(decodeText(data))
}

// decodeText drops a byte order mark, and converts from UTF-16 if it says so.
func decodeText(data []byte) string {
	if text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		return string(text)
	}
	return string(data)
}

// store writes a rendering, unless the file has nothing to gain from it. What a
// task has made of a file stays until there is something new to write.
func (s *Set) store(t *target, r *run) error {
	output, stamp := r.output.Bytes(), r.stamp(t)
	if (s.inUse || r.volatile) && s.isStamped(t, stamp) {
		return nil
	}
	old, mode, err := s.disk.ReadFile(t.Destination, len(output))
	differs := err != nil || !bytes.Equal(old, output)
	if differs && s.inUse && t.ChangeMode != "noop" && s.config.Changing != nil {
		s.config.Changing(t.Destination)
	}
	if differs || mode != t.mode {
		if err := s.disk.WriteFile(t.Destination, output, t.mode, t.owner); err != nil {
			return err
		}
	}
	if differs {
		s.changed.add(t)
	}
	return s.saveStamp(t, stamp)
}
