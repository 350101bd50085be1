package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover-sched/drover/agent/internal/taskfs"
)

const maxPathDepth = 128

var errLeaves = errors.New("it leads out of the archive's directory")

// entry is one thing in an archive.
type entry struct {
	name     string
	mode     fs.FileMode
	modified time.Time
	target   string // of a symbolic link, or of a hard one if the mode is a file's
	content  io.Reader
}

// unpacker writes entries to a folder, within the limits.
type unpacker struct {
	ctx       context.Context
	root      *os.Root
	limits    Limits
	bytesLeft int64
	files     int
}

func (j *fetchJob) unpack(ctx context.Context, packed *io.SectionReader, f format) error {
	u := &unpacker{ctx: ctx, root: j.stage.Root, limits: j.Limits, bytesLeft: j.Limits.MaxUnpackedBytes}
	if f.container != none {
		if err := j.stage.Mkdir(unpackedName, 0o755); err != nil {
			return err
		}
		var err error
		if u.root, err = j.stage.OpenRoot(unpackedName); err != nil {
			return err
		}
		defer u.root.Close()
	}
	if f.container == zipFile {
		return u.unzip(packed)
	}
	stream, err := f.decompress(packed)
	if err != nil {
		return err
	}
	defer stream.Close()
	if f.container == tarFile {
		return u.untar(stream)
	}
	return u.writeFile(entry{name: unpackedName, mode: 0o644, content: stream})
}

func (u *unpacker) add(e entry) error {
	if err := u.write(e); err != nil {
		return fmt.Errorf("entry %.200q: %w", e.name, taskfs.Cause(err))
	}
	return nil
}

func (u *unpacker) write(e entry) (err error) {
	if err := u.count(); err != nil {
		return err
	}
	if e.name, err = entryPath(e.name); err != nil {
		return err
	}
	if err := u.makeDirs(path.Dir(e.name)); err != nil {
		return err
	}
	if e.mode.IsDir() {
		if err := u.root.MkdirAll(e.name, 0o755); err != nil {
			return err
		}
		return u.root.Chmod(e.name, e.mode.Perm()|0o700) // or it could not be filled
	}
	// A later entry replaces an earlier one, rather than writing through it.
	if err := u.root.Remove(e.name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case e.mode.Type() == fs.ModeSymlink:
		return u.root.Symlink(e.target, e.name) // where it leads is judged when all are there
	case !e.mode.IsRegular():
		return errors.New("it is a device, a pipe or a socket")
	case e.target != "":
		target, err := entryPath(e.target)
		if err != nil {
			return err
		}
		return u.root.Link(target, e.name)
	}
	return u.writeFile(e)
}

func (u *unpacker) count() error {
	if u.files++; u.files > u.limits.MaxFiles {
		return u.limits.filesError()
	}
	return u.ctx.Err()
}

// entryPath takes a leading slash as tar does, and either kind of slash.
func entryPath(name string) (string, error) {
	name = path.Clean(strings.TrimLeft(strings.ReplaceAll(name, `\`, "/"), "/"))
	if !filepath.IsLocal(name) {
		return "", errLeaves
	}
	if strings.Count(name, "/") >= maxPathDepth {
		return "", fmt.Errorf("it is more than %d directories deep", maxPathDepth)
	}
	return name, nil
}

// makeDirs makes the folders that an archive implies, which count as its files do.
func (u *unpacker) makeDirs(name string) error {
	if _, err := u.root.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := cmp.Or(u.count(), u.makeDirs(path.Dir(name))); err != nil {
		return err
	}
	if err := u.root.Mkdir(name, 0o755); err != nil {
		return err
	}
	return u.root.Chmod(name, 0o755) // whatever the umask
}

func (u *unpacker) writeFile(e entry) error {
	e.content = &meter{u.ctx, e.content, &u.bytesLeft, u.limits.unpackedError()}
	return createFile(u.root, e)
}

// createFile makes a new file, with no setuid, setgid or sticky bit.
func createFile(root *os.Root, e entry) error {
	file, err := root.OpenFile(e.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, e.content)
	if err := cmp.Or(err, file.Chmod(e.mode.Perm()|0o400), file.Close()); err != nil {
		return err
	}
	return root.Chtimes(e.name, time.Time{}, e.modified)
}
