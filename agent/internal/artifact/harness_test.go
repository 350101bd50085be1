package artifact

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/shoenig/test/must"
	"github.com/ulikunitz/xz"

	"github.com/drover-sched/drover/agent/driver"
	files "github.com/drover-sched/drover/agent/internal/taskfs/taskfstest"
	"github.com/drover-sched/drover/structs"
)

type options = map[string]string

func newConfig(t *testing.T) Config {
	return Config{Dirs: files.Dirs(t), Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// serve answers every request with the same content.
func serve(t *testing.T, content string) string {
	return listen(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) })
}

// tree returns the content of each file in an allocation's folder, and where each
// link leads. It leaves out the other task, and git's own files.
func tree(t *testing.T, config Config) map[string]string {
	t.Helper()
	must.Eq(t, []string{"alloc", "db", "web"}, files.List(t, config.Dirs.Alloc))
	must.Eq(t, []string{"secret"}, files.List(t, config.Dirs.Alloc, "../outside"))
	found, root := map[string]string{}, os.DirFS(config.Dirs.Alloc)
	must.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == "db" || filepath.Base(name) == ".git":
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			found[name], err = fs.ReadLink(root, name)
			found[name] = "-> " + found[name]
		case !entry.IsDir():
			found[name] = files.Read(t, config.Dirs.Alloc, name)
		}
		return err
	}))
	return found
}

func mustFetch(t *testing.T, a structs.Artifact, want map[string]string) Config {
	t.Helper()
	config := newConfig(t)
	must.NoError(t, Fetch(t.Context(), a, config))
	must.Eq(t, want, tree(t, config))
	return config
}

// mustRefuse also checks that nothing is left, and that no password is told.
func mustRefuse(t *testing.T, a structs.Artifact, limits Limits, want string) (transient bool) {
	t.Helper()
	config := newConfig(t)
	config.Limits = limits
	err := Fetch(t.Context(), a, config)
	must.ErrorContains(t, err, want)
	must.StrNotContains(t, err.Error(), "hunter2")
	must.MapEmpty(t, tree(t, config))
	must.SliceEmpty(t, files.List(t, config.Dirs.Local))
	return driver.IsTransient(err)
}

// tarOf takes "name=content", "name->symbolic link", "name=>hard link", "name|" for a pipe, and "folder/".
func tarOf(t *testing.T, entries ...string) string {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, text := range entries {
		header, content := tar.Header{Name: text, Mode: 0o6755, Typeflag: tar.TypeDir}, ""
		if name, target, ok := strings.Cut(text, "->"); ok {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeSymlink
		} else if name, target, ok := strings.Cut(text, "=>"); ok {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeLink
		} else if name, rest, ok := strings.Cut(text, "="); ok {
			header.Name, header.Size, header.Typeflag, content = name, int64(len(rest)), tar.TypeReg, rest
		} else if strings.HasSuffix(text, "|") {
			header.Typeflag = tar.TypeFifo
		}
		must.NoError(t, archive.WriteHeader(&header))
		_, err := io.WriteString(archive, content)
		must.NoError(t, err)
	}
	must.NoError(t, archive.Close())
	return out.String()
}

// zipOf takes "name=content" and "name->symbolic link".
func zipOf(t *testing.T, entries ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, text := range entries {
		name, content, isLink := strings.Cut(text, "->")
		header := zip.FileHeader{Name: name, Method: zip.Deflate}
		if isLink {
			header.SetMode(fs.ModeSymlink | 0o777)
		} else {
			header.Name, content, _ = strings.Cut(text, "=")
		}
		file, err := archive.CreateHeader(&header)
		must.NoError(t, err)
		_, err = io.WriteString(file, content)
		must.NoError(t, err)
	}
	must.NoError(t, archive.Close())
	return out.String()
}

func compress(t *testing.T, kind, content string) string {
	var out bytes.Buffer
	var writer io.WriteCloser = gzip.NewWriter(&out)
	var err error
	switch kind {
	case "xz":
		writer, err = xz.WriterConfig{DictCap: 4096}.NewWriter(&out)
	case "zst":
		writer, err = zstd.NewWriter(&out)
	}
	must.NoError(t, err)
	_, err = io.WriteString(writer, content)
	must.NoError(t, err)
	must.NoError(t, writer.Close())
	return out.String()
}
