package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/taskfs"
)

func (j *fetchJob) getHTTP(ctx context.Context) (result, error) {
	format, err := j.src.format()
	if err != nil {
		return result{}, err
	}
	sum, err := j.checksum(ctx)
	if err != nil {
		return result{}, err
	}
	file, err := j.stage.OpenFile(downloadName, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return result{}, err
	}
	defer file.Close()
	size, err := j.download(ctx, file, sum)
	if err != nil {
		return result{}, err
	}
	got := result{path: downloadName}
	if format.container == none {
		got.name = cmp.Or(j.src.options["filename"], plainName(strings.TrimSuffix(path.Base(j.src.url.Path), "."+format.suffix)))
	}
	if format.suffix == "" {
		return got, cmp.Or(file.Chmod(0o644), file.Close())
	}
	got.path = unpackedName
	if err := j.unpack(ctx, io.NewSectionReader(file, 0, size), format); err != nil {
		return result{}, fmt.Errorf("cannot unpack it as %s: %w", format.suffix, taskfs.Cause(err))
	}
	return got, nil
}

// plainName returns a name from a URL if a file can have it.
func plainName(name string) string {
	if allocdir.IsPlainName(name) {
		return name
	}
	return "download"
}

func (j *fetchJob) download(ctx context.Context, to io.Writer, sum checksum) (int64, error) {
	reply, err := j.web.get(ctx, j.src.url, j.src.url)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.ContentLength > j.Limits.MaxBytes {
		return 0, j.Limits.downloadError()
	}
	hash := sum.newHash()
	if hash != nil {
		to = io.MultiWriter(to, hash)
	}
	left := j.Limits.MaxBytes
	size, err := io.Copy(to, &meter{ctx, reply.Body, &left, j.Limits.downloadError()})
	if err != nil || hash == nil {
		return size, err
	}
	return size, sum.verify(hash)
}

func (l Limits) downloadError() error {
	return fmt.Errorf("the download is larger than the limit of %d bytes", l.MaxBytes)
}

func (l Limits) unpackedError() error {
	return fmt.Errorf("its files come to more than the limit of %d bytes", l.MaxUnpackedBytes)
}

func (l Limits) filesError() error {
	return fmt.Errorf("it has more than the limit of %d files", l.MaxFiles)
}

// meter is a reader that fails when its context ends or its allowance is spent.
type meter struct {
	ctx    context.Context
	reader io.Reader
	left   *int64
	spent  error
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.reader.Read(p)
	if *m.left -= int64(n); *m.left < 0 && (err == nil || errors.Is(err, io.EOF)) {
		return 0, m.spent
	}
	return n, err
}
