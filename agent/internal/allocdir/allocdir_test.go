package allocdir

import (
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
	must.NoError(t, os.WriteFile(dir.Record, nil, 0o600))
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
