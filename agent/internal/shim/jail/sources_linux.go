package jail

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// source is a mount whose file is held open, or else a link to be made in its place.
type source struct {
	Mount
	held string
	link string
}

func (b *builder) open(path string) (int, error) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, &os.PathError{Op: "open", Path: path, Err: err}
	}
	b.held = append(b.held, fd)
	return fd, nil
}

// hold returns a relative path that goes on leading to a file, even from inside
// the chroot, and even once something is mounted on it.
func (b *builder) hold(path string) (string, error) {
	fd, err := b.open(path)
	return strconv.Itoa(fd), err
}

func (b *builder) close() {
	for _, fd := range b.held {
		unix.Close(fd)
	}
}

func (b *builder) holdSources(mounts []Mount) ([]source, error) {
	var sources []source
	for _, m := range mounts {
		held, err := b.hold(m.Source)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source{Mount: m, held: held})
	}
	return sources, nil
}

// holdSystem keeps a link from one system folder into another, such as /bin to
// usr/bin, as a link. Programs there find their libraries by relative paths.
func (b *builder) holdSystem(mounts []Mount) ([]source, error) {
	var sources []source
	for _, m := range mounts {
		actual, err := filepath.EvalSymlinks(m.Source)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		s := source{Mount: m}
		s.ReadOnly = true
		if s.held, err = b.hold(m.Source); err != nil {
			return nil, err
		}
		shownElsewhere := slices.ContainsFunc(mounts, func(other Mount) bool {
			return other.Source == other.Target && strings.HasPrefix(actual+"/", other.Source+"/")
		})
		if actual != m.Target && m.Source == m.Target && filepath.Dir(m.Target) == "/" && shownElsewhere {
			s.link = strings.TrimPrefix(actual, "/")
		}
		sources = append(sources, s)
	}
	return sources, nil
}
