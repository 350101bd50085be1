package docker

import (
	"context"
	"slices"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/internal/backoff"
)

// images counts the runs that use each image, so that those which the driver
// pulled can be removed. An image that was here before is never its to remove.
type images struct {
	mu     sync.Mutex
	byName map[imageName]*image
	kept   []string // an ID for each call of [Driver.Keep] that is yet to be released
}

type image struct {
	name     imageName
	users    int // under images.mu; they include the runs that ended within the delay
	removing sync.RWMutex
	pulled   []string // under images.mu: the IDs that the name has had, if the driver pulled it
}

// hold keeps an image from being removed, until it is released.
func (is *images) hold(name imageName) *image {
	is.mu.Lock()
	held := is.byName[name]
	if held == nil {
		held = &image{name: name}
		if is.byName == nil {
			is.byName = map[imageName]*image{}
		}
		is.byName[name] = held
	}
	held.users++
	is.mu.Unlock()

	held.removing.RLock() // a removal that began before must end first
	defer held.removing.RUnlock()
	return held
}

// record notes the ID of a held image, and reports whether it is the driver's.
func (is *images) record(held *image, id string, isNew bool) bool {
	is.mu.Lock()
	defer is.mu.Unlock()
	if (isNew || len(held.pulled) > 0) && !slices.Contains(held.pulled, id) {
		held.pulled = append(held.pulled, id)
	}
	return len(held.pulled) > 0
}

// release ends a hold after the delay, as a task that has ended often comes back.
func (d *Driver) release(held *image) {
	d.spawn(func() {
		if backoff.Sleep(d.ctx, d.config.ImageDelay) {
			d.collect(held)
		}
	})
}

func (d *Driver) collect(held *image) {
	held.removing.Lock()
	defer held.removing.Unlock()
	is := &d.images
	is.mu.Lock()
	held.users--
	unused := held.users == 0
	pulled := slices.DeleteFunc(slices.Clone(held.pulled), func(id string) bool { return slices.Contains(is.kept, id) })
	is.mu.Unlock()

	ctx, cancel := context.WithTimeout(d.ctx, callTimeout)
	defer cancel()
	gone := slices.DeleteFunc(pulled, func(id string) bool {
		return d.config.KeepImages || !d.engine.Load().removeImage(ctx, held.name, id, unused)
	})

	is.mu.Lock()
	defer is.mu.Unlock()
	held.pulled = slices.DeleteFunc(held.pulled, func(id string) bool { return slices.Contains(gone, id) })
	if held.users == 0 && (len(held.pulled) == 0 || d.config.KeepImages) {
		delete(is.byName, held.name)
	}
}

// removeImage removes an image that has lost its name to a newer one, or whose
// name is unused, and reports whether it is gone. It is not forced, so the
// engine keeps one that any container needs, or that has been given other names.
func (e *engine) removeImage(ctx context.Context, name imageName, id string, unused bool) bool {
	found, err := e.ImageInspect(ctx, id)
	if err != nil {
		return errdefs.IsNotFound(err)
	}
	target := id
	if current, err := e.ImageInspect(ctx, string(name)); err == nil && current.ID == id {
		if !unused {
			return false
		}
		target = string(name)
	} else if len(found.RepoTags) > 0 {
		return false
	}
	_, err = e.ImageRemove(ctx, target, client.ImageRemoveOptions{PruneChildren: true})
	return err == nil
}
