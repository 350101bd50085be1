package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/registry"

	"github.com/drover-sched/drover/agent/driver"
)

// fetch pulls a task's image if it is absent, tagged latest, or forced. It
// returns the image's ID, and whether the engine had none of that name before.
func (d *Driver) fetch(ctx context.Context, e *engine, c *taskConfig, note func(string)) (id string, isNew bool, err error) {
	local, err := e.ImageInspect(ctx, string(c.Image))
	present := err == nil
	switch {
	case !present && !errdefs.IsNotFound(err):
		return "", false, failure("look for image "+string(c.Image), err)
	case present && !c.ForcePull && !c.Image.isLatest():
		return local.ID, false, nil
	}
	note("Downloading image " + string(c.Image))
	if err := d.download(ctx, e, c, note); err != nil {
		if !present || c.ForcePull || ctx.Err() != nil {
			return "", false, err
		}
		note("Using the image that is already here: " + err.Error())
		return local.ID, false, nil
	}
	if local, err = e.ImageInspect(ctx, string(c.Image)); err != nil {
		return "", false, driver.Transient(failure("find the pulled image "+string(c.Image), err))
	}
	return local.ID, !present, nil
}

func (d *Driver) download(ctx context.Context, e *engine, c *taskConfig, note func(string)) error {
	timeout := cmp.Or(time.Duration(c.PullTimeout), d.config.PullTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the image_pull_timeout of %s has passed", timeout))
	defer cancel()
	var anonymous registry.AuthConfig
	login, err := d.credentials(ctx, c)
	if err != nil {
		if !c.AuthSoftFail {
			return fmt.Errorf("cannot find the login for image %s: %w", c.Image, err)
		}
		note("Pulling without a login: " + err.Error())
	}
	err = d.pull(ctx, e, pullKey{c.Image, login}, note)
	if c.AuthSoftFail && login != anonymous && isDenial(err) {
		note("Pulling without a login, as the registry refused it")
		err = d.pull(ctx, e, pullKey{c.Image, anonymous}, note)
	}
	return pullFailure(c.Image, err)
}

// The engine passes on most of a registry's refusals only as text.
func mentions(err error, phrases ...string) bool {
	return err != nil && !isUnreachable(err) &&
		slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(err.Error()), phrase) })
}

func isDenial(err error) bool {
	return errdefs.IsUnauthorized(err) || errdefs.IsPermissionDenied(err) ||
		mentions(err, "unauthorized", "authentication required", "no basic auth credentials", "access denied", "denied: ", "403 forbidden")
}

// pullFailure is permanent if the registry has answered no, and otherwise transient.
func pullFailure(image imageName, err error) error {
	switch {
	case err == nil:
		return nil
	case isDenial(err):
		return fmt.Errorf("cannot pull image %s: the registry refused access: %s", image, cause(err))
	case errdefs.IsNotFound(err) || mentions(err, "manifest unknown", "name unknown", "no matching manifest"):
		return fmt.Errorf("cannot pull image %s: the registry does not have it: %s", image, cause(err))
	}
	return driver.Transient(fmt.Errorf("cannot pull image %s: %s", image, cause(err)))
}

// load gives the engine an archive from the task's local folder, as "docker save" makes.
func (e *engine) load(ctx context.Context, task driver.Task, c *taskConfig) error {
	archive, err := openInside(task.Dirs.Alloc, filepath.Join(task.Dirs.Local, c.Load))
	if err != nil {
		return fmt.Errorf("load: %s: %w", c.Load, err)
	}
	defer archive.Close()
	task.Note("Loading image from " + c.Load)
	progress, err := e.ImageLoad(ctx, archive)
	if err == nil {
		err = follow(progress, nil)
	}
	if err != nil {
		return failure("load "+c.Load, err)
	}
	if _, err := e.ImageInspect(ctx, string(c.Image)); err != nil {
		return failure(fmt.Sprintf("find image %s in %s", c.Image, c.Load), err)
	}
	return nil
}

func openInside(allocDir, path string) (*os.File, error) {
	name, inside := relative(allocDir, path)
	if !inside {
		return nil, errOutside
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a pipe would never open
		return nil, errors.New("is not a file")
	}
	return os.OpenInRoot(allocDir, name)
}
