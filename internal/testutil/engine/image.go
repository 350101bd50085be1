package engine

import (
	"archive/tar"
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/moby/moby/client"
	"github.com/shoenig/test/must"
)

// Busybox is an image that every engine has. It holds sh, httpd, nc and the
// other applets in /bin, and the users root and nobody. No registry serves it.
const Busybox = "localhost/busybox:test"

// Import adds an image like [Busybox], changed by lines of a Dockerfile such
// as "USER nobody".
func (e *Engine) Import(t testing.TB, name string, changes ...string) {
	t.Helper()
	must.NoError(t, e.importBusybox(name, changes...))
}

func (e *Engine) importBusybox(name string, changes ...string) error {
	layer, err := busyboxLayer()
	if err != nil {
		return err
	}
	ctx := context.Background()
	source := client.ImageImportSource{Source: bytes.NewReader(layer), SourceName: "-"}
	options := client.ImageImportOptions{Changes: append([]string{`CMD ["/bin/sh"]`}, changes...)}
	progress, err := e.Client.ImageImport(ctx, source, name, options)
	if err != nil {
		return err
	}
	defer progress.Close()
	_, readErr := io.Copy(io.Discard, progress)
	_, err = e.Client.ImageInspect(ctx, name)
	return errors.Join(readErr, err)
}

// busyboxLayer is a root folder as a tar archive.
var busyboxLayer = sync.OnceValues(func() ([]byte, error) {
	program, applets, err := readBusybox()
	if err != nil {
		return nil, err
	}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	add := func(header tar.Header, content string) {
		header.Size = int64(len(content))
		err = errors.Join(err, archive.WriteHeader(&header))
		_, writeErr := io.WriteString(archive, content)
		err = errors.Join(err, writeErr)
	}
	add(tar.Header{Name: "bin/", Mode: 0o755}, "")
	add(tar.Header{Name: "etc/", Mode: 0o755}, "")
	add(tar.Header{Name: "tmp/", Mode: 0o1777}, "")
	add(tar.Header{Name: "etc/passwd", Mode: 0o644}, "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n")
	add(tar.Header{Name: "etc/group", Mode: 0o644}, "root:x:0:\nnogroup:x:65534:\n")
	add(tar.Header{Name: "bin/busybox", Mode: 0o755}, string(program))
	for _, applet := range applets {
		if applet != "busybox" {
			add(tar.Header{Name: "bin/" + applet, Typeflag: tar.TypeSymlink, Linkname: "busybox", Mode: 0o777}, "")
		}
	}
	err = errors.Join(err, archive.Close())
	return layer.Bytes(), err
})

func readBusybox() (program []byte, applets []string, err error) {
	path, err := exec.LookPath("busybox")
	if err != nil {
		return nil, nil, err
	}
	if program, err = os.ReadFile(path); err != nil {
		return nil, nil, err
	}
	if file, err := elf.NewFile(bytes.NewReader(program)); err != nil || file.Section(".interp") != nil {
		return nil, nil, errors.New(path + " is not a static program")
	}
	list, err := exec.Command(path, "--list").Output()
	return program, strings.Fields(string(list)), err
}
