//go:build unix

package allocfs

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/structs"
)

// newFolder returns a folder with the tasks "web" and "db", and a way to name what is in it.
func newFolder(t *testing.T) (Folder, func(string) string) {
	dir := allocdir.Dir{Path: filepath.Join(t.TempDir(), "id")}
	must.NoError(t, dir.Build([]*structs.Task{{Name: "web"}, {Name: "db"}}))
	at := func(path string) string { return filepath.Join(dir.Path, path) }
	must.NoError(t, os.Mkdir(at("db/secrets/deep"), 0o700))
	for _, path := range []string{"../outside", "web/local/page", "web/secrets/token", "db/secrets/deep/key", "alloc/secrets"} {
		must.NoError(t, os.WriteFile(at(path), []byte("0123456789"), 0o600))
	}
	return Folder(dir.Path), at
}

func TestPaths(t *testing.T) {
	f, at := newFolder(t)
	for name, target := range map[string]string{
		"near": "page", "out": "../../../outside", "absolute": at("../outside"), "loop": "loop",
		"token": "../secrets/token", "theirs": "../../db/secrets", "task": "..",
	} {
		must.NoError(t, os.Symlink(target, at("web/local/"+name)))
	}
	must.NoError(t, os.Link(at("db/secrets/deep/key"), at("alloc/data/hard")))
	must.NoError(t, os.Link(at("web/local/page"), at("alloc/data/page")))

	for want, paths := range map[error][]string{
		nil: {"web/local/page", "/web//./local/near", "db/../web/local/task/local/page", "alloc/secrets", "alloc/data/page"},
		structs.ErrDenied: {
			"../outside", "/../outside", "web/../../id/web/local/page", "web/local/out", "web/local/absolute",
			"web/secrets", "web/secrets/token", "web/SECRETS/token", "web/secrets/absent", "web/secrets/../local/page",
			"web/local/token", "web/local/theirs", "web/local/theirs/deep/key", "web/local/task/secrets/token", "alloc/data/hard",
		},
		structs.ErrNotFound: {"absent", "web/absent/page"},
		structs.ErrInvalid:  {"web/local/loop", "web/local/page/more", "a\x00b", strings.Repeat("a/", 3000)},
	} {
		for _, path := range paths {
			_, err := f.Stat(path)
			must.ErrorIs(t, err, want, must.Sprint(path))
			file, err := f.Open(path)
			must.ErrorIs(t, err, want, must.Sprint(path))
			if want == nil {
				must.NoError(t, file.Close())
				continue
			}
			must.StrNotContains(t, err.Error(), string(f))
			_, err = f.List(path)
			must.ErrorIs(t, err, want, must.Sprint(path))
		}
	}
}

func TestAFIFOIsListedAndNeverOpened(t *testing.T) {
	f, at := newFolder(t)
	must.NoError(t, syscall.Mkfifo(at("web/fifo"), 0o600))
	infos, err := f.List("web")
	must.NoError(t, err)
	must.SliceEqFunc(t, []string{"fifo", "local", "secrets", "tmp"}, infos, func(info fs.FileInfo, name string) bool { return info.Name() == name })
	_, err = f.Open("web/fifo")
	must.ErrorIs(t, err, structs.ErrInvalid)
	_, err = f.List("web/fifo")
	must.ErrorIs(t, err, structs.ErrInvalid)
}

func TestWhatIsSwappedAfterTheCheckIsRefused(t *testing.T) {
	for name, replace := range map[string]func(path string) error{
		"by a link": func(path string) error { return os.Symlink("secrets", path) },
		"by a FIFO": func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			f, at := newFolder(t)
			must.NoError(t, os.WriteFile(at("web/file"), nil, 0o600))
			w, err := newWalker(string(f))
			must.NoError(t, err)
			defer w.close()
			file, err := w.resolve("web/file")
			must.NoError(t, err)
			folder, err := w.here().Lstat("tmp")
			must.NoError(t, err)
			for _, path := range []string{at("web/file"), at("web/tmp")} {
				must.NoError(t, os.Remove(path))
				must.NoError(t, replace(path))
			}
			_, err = w.open(file)
			must.ErrorIs(t, err, errReplaced)
			_, err = openFolder(w.here(), entry{"tmp", folder})
			must.Error(t, err)
		})
	}
}

func TestReadingAPart(t *testing.T) {
	f, _ := newFolder(t)
	for request, want := range map[structs.FileRequest]string{
		{}: "0123456789", {Offset: 2, Limit: 3}: "234", {Offset: 2, FromEnd: true}: "89",
		{Offset: 99}: "", {Offset: 99, FromEnd: true, Limit: 1}: "0", {Follow: true, Offset: 7}: "789",
	} {
		request.Path = "web/local/page"
		content, err := f.Read(t.Context(), request, func() bool { return true })
		must.NoError(t, err)
		got, err := io.ReadAll(content)
		must.NoError(t, err)
		must.Eq(t, want, string(got))
		must.NoError(t, content.Close())
	}
	_, err := f.Read(t.Context(), structs.FileRequest{Path: "web/local/page", Limit: -1}, nil)
	must.ErrorIs(t, err, structs.ErrInvalid)
}

func TestFollowingAFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, at := newFolder(t)
		page := at("web/local/page")
		content, err := f.Read(t.Context(), structs.FileRequest{Path: "web/local/page", Follow: true, FromEnd: true}, func() bool { return false })
		must.NoError(t, err)
		defer content.Close()
		expect := func(want string, wantErr error) {
			t.Helper()
			buffer := make([]byte, 99)
			n, err := content.Read(buffer)
			must.ErrorIs(t, err, wantErr)
			must.Eq(t, want, string(buffer[:n]))
		}
		must.NoError(t, os.WriteFile(page, []byte("0123456789 more"), 0o600))
		expect(" more", nil)
		must.NoError(t, os.WriteFile(page, []byte("cut"), 0o600))
		expect("cut", nil)
		must.NoError(t, os.Remove(page))
		must.NoError(t, os.WriteFile(page, []byte("replaced"), 0o600))
		expect("replaced", nil)
		must.NoError(t, os.Remove(page))
		must.NoError(t, os.Symlink("../secrets/token", page))
		expect("", structs.ErrDenied)
		must.NoError(t, os.Remove(page))
		expect("", io.EOF)
	})
}
