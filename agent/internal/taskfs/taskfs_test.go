//go:build unix

package taskfs

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/shoenig/test/must"

	files "github.com/drover-sched/drover/agent/internal/taskfs/taskfstest"
)

func TestPathsLandWhereTheirAuthorsExpect(t *testing.T) {
	dirs := files.Dirs(t)
	for name, want := range map[string]string{
		"x": "web/x", "./local/x": "web/local/x", `local\a\x`: "web/local/a/x", "allocs/x": "web/allocs/x",
		"/local/x": "web/local/x", "/secrets/x": "web/secrets/x", "/etc/x": "web/etc/x",
		"/alloc/x": "alloc/x", "alloc/data/x": "alloc/data/x", "../alloc/x": "alloc/x", "/local/../alloc/x": "alloc/x",
		dirs.Local + "/x": "web/local/x", dirs.Shared + "/data/x": "alloc/data/x", dirs.Secrets + "/x": "web/secrets/x",
		"../db/local/x": "db/local/x", "alloc/secrets/x": "alloc/secrets/x",
	} {
		must.NoError(t, New(dirs).WriteFile(name, []byte(name), 0o640, nil))
		must.Eq(t, name, files.Read(t, dirs.Alloc, want))
		data, mode, err := New(dirs).ReadFile(name, 1000)
		must.NoError(t, err)
		must.Eq(t, name, string(data))
		must.Eq(t, 0o640, mode)
	}
}

func TestPathsThatAreRefused(t *testing.T) {
	dirs := files.Dirs(t)
	for link, target := range map[string]string{
		"web/local/up": "../../../outside", "web/local/abs": filepath.Join(dirs.Alloc, "../outside"), "web/local/etc": "/etc",
		"web/local/db": "../../db", "web/local/dbabs": dirs.Alloc + "/db", "alloc/web": "../web", "web/local/loop": "loop",
		"db/alias": "secrets",
	} {
		must.NoError(t, os.Symlink(target, filepath.Join(dirs.Alloc, link)))
	}
	must.NoError(t, syscall.Mkfifo(dirs.Local+"/pipe", 0o600))
	for name, want := range map[string]error{
		"../../outside/secret": errLeaves, dirs.Alloc + "/../outside/secret": errLeaves, `..\..\outside\secret`: errLeaves,
		"..": errLeaves, "../db/secrets/password": errSecrets, "../db/alias/password": errSecrets, "../db/secrets": errSecrets,
		dirs.Alloc + "/db/secrets/password": errSecrets,
		"local/up/secret":                   errLink, "local/abs/secret": errLink, "local/etc/x": errLink,
		"local/db/secrets/password": errLink, "local/dbabs/secrets/password": errLink, "alloc/web/secrets/x": errLink,
		"local/loop/x": errLoop, "local/pipe/x": errNotDir,
	} {
		_, _, err := New(dirs).ReadFile(name, 1000)
		must.ErrorIs(t, err, want, must.Sprint(name))
		must.ErrorIs(t, New(dirs).WriteFile(name, nil, 0o644, nil), want, must.Sprint(name))
	}
	_, _, err := New(dirs).ReadFile("local/pipe", 1000)
	must.ErrorIs(t, err, errNotFile)
}

func TestLinksWithinReachAreFollowed(t *testing.T) {
	dirs := files.Dirs(t)
	files.Write(t, dirs.Shared+"/data/x", "shared")
	for link, target := range map[string]string{"a": "/alloc/data/x", "b": "../../alloc/data/x", "c": "a", "d": dirs.Shared + "/data/x"} {
		must.NoError(t, os.Symlink(target, filepath.Join(dirs.Local, link)))
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		data, _, err := New(dirs).ReadFile("local/"+name, 6)
		must.NoError(t, err)
		must.Eq(t, "shared", string(data))
	}
	_, _, err := New(dirs).ReadFile("local/a", 5)
	must.ErrorContains(t, err, "larger than the limit of 5 bytes")
}

func TestWritingReplacesALinkOrAPipe(t *testing.T) {
	dirs := files.Dirs(t)
	must.NoError(t, os.Symlink("../../db/secrets/password", dirs.Local+"/link"))
	must.NoError(t, syscall.Mkfifo(dirs.Local+"/pipe", 0o600))
	for _, name := range []string{"link", "pipe"} {
		must.NoError(t, New(dirs).WriteFile("local/"+name, []byte("new"), 0o755|os.ModeSetuid, nil))
		must.Eq(t, 0o755, files.Stat(t, dirs.Local, name).Mode())
	}
	must.Eq(t, "of db", files.Read(t, dirs.Alloc, "db/secrets/password"))
	must.ErrorContains(t, New(dirs).WriteFile("local", nil, 0o644, nil), "there is a directory")
}

func TestATaskThatKeepsSwappingAFolder(t *testing.T) {
	dirs := files.Dirs(t)
	files.Write(t, dirs.Local+"/own/password", "own")
	must.NoError(t, os.Symlink("../../db/secrets", dirs.Local+"/link"))
	must.NoError(t, syscall.Mkfifo(dirs.Local+"/pipe", 0o600))
	var done atomic.Bool
	var task sync.WaitGroup
	task.Go(func() {
		for !done.Load() {
			for _, name := range []string{"/own", "/link", "/own", "/pipe"} {
				_ = os.Rename(dirs.Local+name, dirs.Local+"/x")
				_ = os.Rename(dirs.Local+"/x", dirs.Local+name)
			}
		}
	})
	defer task.Wait()
	defer done.Store(true)
	for range 5000 {
		if data, _, err := New(dirs).ReadFile("local/x/password", 100); err == nil {
			must.Eq(t, "own", string(data))
		}
	}
}
