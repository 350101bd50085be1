package allocdir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestBuildAndRemove(t *testing.T) {
	store, err := Open(t.TempDir())
	must.NoError(t, err)
	dir, err := store.Dir("a1")
	must.NoError(t, err)
	must.NoError(t, dir.Build([]*structs.Task{{Name: "web"}}))
	for _, path := range []string{"alloc/data", "alloc/logs", "alloc/tmp", "web/local", "web/secrets", "web/tmp"} {
		must.DirExists(t, filepath.Join(dir.Path, path))
	}
	run := Run{Driver: "exec", Task: "web", Number: 2}
	must.NoError(t, os.MkdirAll(dir.RunDir(run), 0o700))
	must.Eq(t, []Run{run}, dir.Runs())
	ids, err := store.IDs()
	must.NoError(t, err)
	must.Eq(t, []string{"a1"}, ids)

	must.NoError(t, os.Chmod(dir.Task("web").Path, 0o500))
	must.NoError(t, dir.Remove())
	ids, err = store.IDs()
	must.NoError(t, err)
	must.SliceEmpty(t, ids)
}

func TestNamesCannotLeaveTheirFolder(t *testing.T) {
	store, err := Open(t.TempDir())
	must.NoError(t, err)
	dir, err := store.Dir("a1")
	must.NoError(t, err)
	for _, name := range []string{"", ".", "..", "../a2", "a/b", `a\b`} {
		_, err := store.Dir(name)
		must.ErrorContains(t, err, "cannot name")
		must.ErrorContains(t, dir.Build([]*structs.Task{{Name: name}}), "cannot name")
	}
	must.ErrorContains(t, dir.Build([]*structs.Task{{Name: "alloc"}}), "cannot name")
}

func TestInheritFollowsNoLink(t *testing.T) {
	store, err := Open(t.TempDir())
	must.NoError(t, err)
	tasks, outside := []*structs.Task{{Name: "web"}}, t.TempDir()
	old, _ := store.Dir("old")
	next, _ := store.Dir("next")
	must.NoError(t, errors.Join(old.Build(tasks), next.Build(tasks)))
	must.NoError(t, errors.Join(
		os.Remove(filepath.Join(old.Shared(), "data")), os.Symlink(outside, filepath.Join(old.Shared(), "data")),
		os.Symlink(outside, filepath.Join(old.Task("web").Local, "in")),
	))
	must.ErrorContains(t, next.Inherit(old, tasks), "is not a directory")
	must.DirExists(t, filepath.Join(next.Shared(), "data"))
	must.Error(t, next.WriteLocal("web", "in/payload", []byte("x")))
	must.FileNotExists(t, filepath.Join(outside, "payload"))
}
