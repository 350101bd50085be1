package docker

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/driverconfig"
	"github.com/drover-sched/drover/internal/testutil"
	testengine "github.com/drover-sched/drover/internal/testutil/engine"
)

func (r *rig) taskOf(image string, config ...string) driver.Task {
	return r.task("echo $VERSION", append(config, `network_mode = "none"`, fmt.Sprintf("image = %q", image))...)
}

// get does what a start does to have its image, and returns the image's VERSION.
func (r *rig) get(ctx context.Context, task driver.Task) (string, error) {
	c, _ := r.read(task.Config, driverconfig.Fill)
	e, err := r.connect(ctx)
	if err != nil {
		return "", err
	}
	id, _, err := r.fetch(ctx, e, c, task.Note)
	if err != nil {
		return "", err
	}
	found, err := e.ImageInspect(ctx, id)
	return strings.TrimPrefix(found.Config.Env[0], "VERSION="), err
}

func (r *rig) version(image string, config ...string) string {
	r.t.Helper()
	version, err := r.get(r.t.Context(), r.taskOf(image, config...))
	must.NoError(r.t, err)
	return version
}

func (r *rig) has(image string) bool {
	_, err := r.engine.Client.ImageInspect(r.t.Context(), image)
	return err == nil
}

func TestWhenAnImageIsPulled(t *testing.T) {
	r := newRig(t, Config{})
	registry := r.engine.Registry(t, testengine.RegistryOptions{})
	fixed, latest := registry.Push(t, "web", "1", "old"), registry.Host+"/web"
	registry.Push(t, "web", "latest", "old")
	must.Eq(t, "old", r.version(fixed))
	must.Eq(t, "old", r.version(latest))
	must.StrContains(t, r.noted(), "Downloading image "+fixed)

	registry.Push(t, "web", "1", "new")
	registry.Push(t, "web", "latest", "new")
	must.Eq(t, "old", r.version(fixed))
	must.Eq(t, "new", r.version(fixed, `force_pull = "true"`))
	must.Eq(t, "new", r.version(latest))

	err := r.refusal(r.taskOf(registry.Host + "/web:2"))
	must.ErrorContains(t, err, "web:2: the registry does not have it")
	must.False(t, driver.IsTransient(err))

	registry.Close()
	must.Eq(t, "new", r.version(latest))
	must.StrContains(t, r.noted(), "Using the image that is already here")
	err = r.refusal(r.taskOf(fixed, "force_pull = true"))
	must.ErrorContains(t, err, "connection refused")
	must.True(t, driver.IsTransient(err))
}

func TestLogins(t *testing.T) {
	r := newRig(t, Config{})
	registry := r.engine.Registry(t, testengine.RegistryOptions{Username: "me", Password: "s3:cret"})
	image := registry.Push(t, "web", "1", "private")
	for _, auth := range []string{"", `auth = { username = "me", password = "hunter2" }`} {
		err := r.refusal(r.taskOf(image, auth))
		must.ErrorContains(t, err, "the registry refused access")
		must.StrNotContains(t, err.Error(), "hunter2")
		must.False(t, driver.IsTransient(err))
	}
	must.Eq(t, "private", r.version(image, `auth = { username = "me", password = "s3:cret" }`))

	r.config.AuthFile = write(t, filepath.Join(t.TempDir(), "config.json"),
		fmt.Sprintf("\ufeff{\"auths\":{\"https://%s/v2/\":{\"auth\":%q}}}\r\n", registry.Host, base64.StdEncoding.EncodeToString([]byte("me:s3:cret"))))
	must.Eq(t, "private", r.version(image, "force_pull = true"))

	write(t, r.config.AuthFile, "hunter2")
	public := r.engine.Registry(t, testengine.RegistryOptions{}).Push(t, "web", "1", "public")
	must.ErrorContains(t, r.refusal(r.taskOf(public)), "is not in the format of Docker's config.json")
	must.Eq(t, "public", r.version(public, "auth_soft_fail = true"))
}

func TestCredentialHelpers(t *testing.T) {
	testutil.Need(t, runtime.GOOS != "windows", "a shell")
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	script := `#!/bin/sh
		read server
		[ $server = other.test ] && echo credentials not found in native keychain && exit 1
		echo "{\"Username\":\"me\",\"Secret\":\"for $server\"}"`
	must.NoError(t, os.WriteFile(filepath.Join(dir, "docker-credential-mine"), []byte(script), 0o755))
	file := write(t, filepath.Join(dir, "config.json"), `{"credHelpers":{"one.test":"mine"},"auths":{"two.test":{"username":"u","password":"filed"}}}`)
	d := New(Config{Endpoint: nowhere(t), AuthFile: file, AuthHelper: "mine"}, "node")
	for image, want := range map[imageName]string{"one.test/a": "for one.test", "two.test/a": "filed", "other.test/a": "", "a": "for " + hubServer} {
		login, err := d.credentials(t.Context(), &taskConfig{Image: image})
		must.NoError(t, err)
		must.Eq(t, want, login.Password)
	}
}

func TestAPullIsSharedAndOutlastsTheTaskThatBeganIt(t *testing.T) {
	r := newRig(t, Config{})
	gate := make(chan struct{})
	registry := r.engine.Registry(t, testengine.RegistryOptions{OnRequest: func(request *http.Request) {
		select {
		case <-gate:
		case <-request.Context().Done():
		}
	}})
	image := registry.Push(t, "web", "1", "slow")
	waiters := func(n int) func() bool {
		return func() bool {
			r.pulls.mu.Lock()
			defer r.pulls.mu.Unlock()
			p := r.pulls.active[pullKey{image: imageName(image)}]
			return p != nil && p.waiters == n
		}
	}
	results := make(chan error)
	first, giveUp := context.WithCancel(t.Context())
	for i, ctx := range []context.Context{first, t.Context()} {
		task := r.taskOf(image)
		go func() { _, err := r.get(ctx, task); results <- err }()
		eventually(t, waiters(i+1))
	}
	giveUp()
	must.Error(t, <-results)

	err := r.refusal(r.taskOf(image, `image_pull_timeout = "1ms"`))
	must.ErrorContains(t, err, "image_pull_timeout of 1ms")
	must.True(t, driver.IsTransient(err))
	close(gate)
	must.NoError(t, <-results)
}

func TestProgress(t *testing.T) {
	p := pull{layers: map[string]layerProgress{}}
	p.observe(jsonstream.Message{ID: "1", Status: "Pulling from web"})
	p.observe(jsonstream.Message{ID: "a", Status: "Already exists"})
	p.observe(jsonstream.Message{ID: "b", Status: "Downloading", Progress: &jsonstream.Progress{Current: 2048}})
	must.Eq(t, "1 of 2 layers done, 2KiB received", p.progress())
}

func TestOnlyUnusedPulledImagesAreRemoved(t *testing.T) {
	r := newRig(t, Config{ImageDelay: time.Millisecond})
	registry := r.engine.Registry(t, testengine.RegistryOptions{})
	image := registry.Push(t, "web", "latest", "old")
	oldTask := r.taskOf(image)
	r.exit(r.start(oldTask))
	oldID := r.inspect(oldTask).Image

	r.reopen() // the next agent knows whose the image is
	old := r.attach(oldTask)
	registry.Push(t, "web", "latest", "new")
	current := r.start(r.taskOf(image))
	must.NoError(t, old.Remove(t.Context()))
	eventually(t, func() bool { return !r.has(oldID) })
	must.True(t, r.has(image))
	must.NoError(t, current.Remove(t.Context()))
	collected := func() bool { // the name goes a while before the engine has finished
		r.images.mu.Lock()
		defer r.images.mu.Unlock()
		return len(r.images.byName) == 0
	}
	eventually(t, collected)
	must.False(t, r.has(image))

	// The first is kept by the setting, and the second as it was here before.
	for _, keep := range []bool{true, false} {
		config := r.config
		config.KeepImages = keep
		r.reopenWith(config)
		must.Eq(t, "new\n", r.run(r.taskOf(image)))
		eventually(t, collected)
		must.True(t, r.has(image))
	}
}

func TestKeptImageRunsThoughItsNameHasMovedOn(t *testing.T) {
	r := newRig(t, Config{ImageDelay: time.Millisecond})
	registry := r.engine.Registry(t, testengine.RegistryOptions{})
	image := registry.Push(t, "kept", "latest", "old")
	oldTask := r.taskOf(image)
	old := r.start(oldTask)
	r.exit(old)
	oldID, source := r.inspect(oldTask).Image, r.Source(old)
	release := r.Keep(source)
	must.NoError(t, old.Remove(t.Context()))

	registry.Push(t, "kept", "latest", "new")
	must.Eq(t, "new\n", r.run(r.taskOf(image)))
	r.collect(r.images.hold(imageName(image)))
	restored := r.taskOf(image, "force_pull = true")
	restored.Source = source
	must.Eq(t, "old\n", r.run(restored))
	release()
	eventually(t, func() bool { return !r.has(oldID) })
}

func TestLoad(t *testing.T) {
	r := newRig(t, Config{})
	const image = "localhost/saved:1"
	r.engine.Import(t, image, "ENV VERSION=saved")
	saved, err := r.engine.Client.ImageSave(t.Context(), []string{image})
	must.NoError(t, err)
	defer saved.Close()
	archive, err := io.ReadAll(saved)
	must.NoError(t, err)
	_, err = r.engine.Client.ImageRemove(t.Context(), image, client.ImageRemoveOptions{})
	must.NoError(t, err)

	task := r.taskOf(image, `load = "image.tar"`)
	write(t, filepath.Join(task.Dirs.Local, "image.tar"), "not an archive")
	must.ErrorContains(t, r.refusal(task), "cannot load image.tar")
	write(t, filepath.Join(task.Dirs.Local, "image.tar"), string(archive))
	must.Eq(t, "saved\n", r.run(task))
}
