package docker

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sched/drover/agent/driver"
)

var _ driver.Keeper = (*Driver)(nil)

// Source implements [driver.Keeper]. It is the image's name and its ID, as a
// later pull may give the name to another.
func (d *Driver) Source(run driver.Handle) string {
	if h, ours := run.(*handle); ours {
		return h.source
	}
	return ""
}

// Keep implements [driver.Keeper].
func (d *Driver) Keep(source string) (release func()) {
	name, id, _ := strings.Cut(source, " ")
	is := &d.images
	is.mu.Lock()
	is.kept = append(is.kept, id)
	is.mu.Unlock()
	held := is.hold(imageName(name))
	return sync.OnceFunc(func() {
		is.mu.Lock()
		at := slices.Index(is.kept, id)
		is.kept = slices.Delete(is.kept, at, at+1)
		is.mu.Unlock()
		d.release(held)
	})
}

// useSource reports whether the task can start from the very image that it ran from before.
func (s *spec) useSource(ctx context.Context, held *image) bool {
	_, id, given := strings.Cut(s.task.Source, " ")
	if !given {
		return false
	}
	if _, err := s.engine.ImageInspect(ctx, id); err != nil {
		return false
	}
	if s.container.Image = id; s.driver.images.record(held, id, false) {
		s.container.Labels[labelPulled] = string(held.name)
	}
	return true
}
