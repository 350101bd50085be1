//go:build unix

package volumes

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

func lstat(t *testing.T, path ...string) (os.FileInfo, *syscall.Stat_t) {
	t.Helper()
	info, err := os.Lstat(filepath.Join(path...))
	must.NoError(t, err)
	return info, info.Sys().(*syscall.Stat_t)
}

func TestACopyKeepsWhatFilesAre(t *testing.T) {
	r := newRig(t, nil)
	from, outside, then := r.put(structs.VolumeSpec{Name: "data", Parameters: map[string]string{"mode": "1775"}}), t.TempDir(), time.Unix(1e9, 0)
	write(t, outside, "private", "not the volume's")
	file := write(t, from.Path, "locked/file", "text")
	for _, err := range []error{
		os.Symlink(outside, filepath.Join(from.Path, "link")), os.Link(file, filepath.Join(from.Path, "twin")),
		syscall.Mkfifo(filepath.Join(from.Path, "pipe"), 0o600), os.Truncate(write(t, from.Path, "sparse", "x"), 32<<20),
		os.Chmod(file, 0o440), os.Chtimes(file, then, then), os.Chtimes(filepath.Dir(file), then, then), os.Chmod(filepath.Dir(file), 0o500),
	} {
		must.NoError(t, err)
	}

	to := r.put(structs.VolumeSpec{Name: "copy", SnapshotID: r.snapshot(from.ID).ID})
	must.Eq(t, []string{"link", "locked", "sparse", "twin"}, names(t, to.Path))
	for _, name := range []string{".", "link", "locked", "locked/file", "sparse"} {
		want, _ := lstat(t, from.Path, name)
		got, _ := lstat(t, to.Path, name)
		must.Eq(t, want.Mode(), got.Mode(), must.Sprint(name))
		must.Eq(t, want.ModTime(), got.ModTime(), must.Sprint(name))
	}
	root, _ := lstat(t, to.Path)
	must.Eq(t, os.ModeDir|os.ModeSticky|0o775, root.Mode())
	_, twin := lstat(t, to.Path, "twin")
	must.Eq(t, 2, twin.Nlink)
	sparse, blocks := lstat(t, to.Path, "sparse")
	must.Eq(t, 32<<20, sparse.Size())
	must.Less(t, 1<<20, blocks.Blocks*512)

	r.delete(to.ID)
	must.Eq(t, []string{"private"}, names(t, outside))
}

func TestOwnersAreSetAndKept(t *testing.T) {
	testutil.Need(t, os.Geteuid() == 0, "root")
	r := newRig(t, nil)
	from := r.put(structs.VolumeSpec{Name: "data", Parameters: map[string]string{"uid": "12", "gid": "34"}})
	must.NoError(t, os.Chown(write(t, from.Path, "file", ""), 56, 78))

	to := r.put(structs.VolumeSpec{Name: "copy", SnapshotID: r.snapshot(from.ID).ID})
	_, folder := lstat(t, to.Path)
	_, file := lstat(t, to.Path, "file")
	must.Eq(t, []uint32{12, 34, 56, 78}, []uint32{folder.Uid, folder.Gid, file.Uid, file.Gid})
}

func TestOnlyAFolderInAStaticVolumeCanBeRegistered(t *testing.T) {
	static, outside := t.TempDir(), t.TempDir()
	r := newRig(t, map[string]structs.HostVolume{"srv": {Path: static, ReadOnly: true}})
	file := write(t, static, "archive/file", "kept")
	must.NoError(t, os.Symlink(outside, filepath.Join(static, "link")))
	register := func(path string) *structs.DynamicVolume {
		return r.put(structs.VolumeSpec{Name: "v", NodeID: "n1", HostPath: path})
	}
	for _, path := range []string{outside, static + "/link", static + "/..", static + "/absent", "archive", r.dir, r.manager.disk.data} {
		refused := register(path)
		must.StrContains(t, refused.Cause, "not a directory inside one of the node's static volumes")
		r.delete(refused.ID)
	}

	volume := register(filepath.Dir(file))
	must.True(t, volume.ReadOnly)
	_, err := r.RestoreVolume(t.Context(), r.snapshot(volume.ID).ID)
	must.ErrorContains(t, err, "never replaces")

	must.NoError(t, os.Rename(filepath.Dir(file), static+"/moved"))
	must.NoError(t, os.Symlink(outside, filepath.Dir(file)))
	_, err = resolveNow(r.manager, "default", "v")
	must.ErrorContains(t, err, "not a directory inside")
}
