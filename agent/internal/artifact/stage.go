package artifact

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/taskfs"
)

// What a stage holds.
const (
	downloadName = "download"
	unpackedName = "unpacked"
	keyName      = "key"
)

// stage is where an artifact is worked on. It lies beside the tasks' folders, and
// is laid out as the secrets of one, so that neither they nor the API can read it.
type stage struct {
	*os.Root
	place string // in the allocation's folder
}

func newStage(dirs driver.Dirs, artifact string) (*stage, error) {
	prefix := fmt.Sprintf(".artifact-%.8x-", sha256.Sum256([]byte(dirs.Task+"\x00"+artifact)))
	entries, _ := os.ReadDir(dirs.Alloc) // if this fails, so does the next
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) { // left by an agent that was killed
			_ = allocdir.RemoveTree(filepath.Join(dirs.Alloc, entry.Name()))
		}
	}
	outer, err := os.MkdirTemp(dirs.Alloc, prefix)
	if err != nil {
		return nil, err
	}
	s := &stage{place: path.Join(filepath.Base(outer), "secrets")}
	inner := filepath.Join(dirs.Alloc, s.place)
	if err = os.Mkdir(inner, 0o700); err == nil {
		s.Root, err = os.OpenRoot(inner)
	}
	if err != nil {
		_ = os.RemoveAll(outer)
		return nil, err
	}
	return s, nil
}

func (s *stage) path(name string) string { return filepath.Join(s.Name(), name) }

func (s *stage) remove() {
	s.Close()
	_ = allocdir.RemoveTree(filepath.Dir(s.Name())) // what is left goes with the allocation
}

// narrow picks out the part of a folder that the source and the mode ask for.
func (j *fetchJob) narrow(got result) (result, error) {
	if got.name != "" {
		return got, nil
	}
	if j.src.subdir != "" {
		var err error
		if got, err = j.stage.pick(got.path, j.src.subdir); err != nil {
			return result{}, fmt.Errorf("directory %q: %w", j.src.subdir, taskfs.Cause(err))
		}
	}
	if got.name != "" || j.Mode != "file" {
		return got, nil
	}
	entries, err := fs.ReadDir(j.stage.FS(), got.path)
	if err != nil {
		return result{}, err
	}
	if len(entries) != 1 || !entries[0].Type().IsRegular() {
		return result{}, errors.New(`mode "file" needs a single file, and this has other things; use mode "any", or the option archive = false`)
	}
	return result{path.Join(got.path, entries[0].Name()), entries[0].Name()}, nil
}

// pick finds the one file or folder that matches a pattern, and is reached by no link.
func (s *stage) pick(folder, pattern string) (result, error) {
	isDir := true
	for part := range strings.SplitSeq(path.Clean(pattern), "/") {
		if part == "." {
			continue
		}
		entries, err := fs.ReadDir(s.FS(), folder)
		if err != nil {
			return result{}, err
		}
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
			matches, _ := path.Match(part, e.Name())
			return !matches && part != e.Name()
		})
		switch {
		case len(entries) != 1:
			return result{}, fmt.Errorf("%d things in the download match it, and just one must", len(entries))
		case entries[0].Type() == fs.ModeSymlink:
			return result{}, errors.New("it is reached by a symbolic link")
		}
		folder, isDir = path.Join(folder, entries[0].Name()), entries[0].IsDir()
	}
	if isDir {
		return result{path: folder}, nil
	}
	return result{folder, path.Base(folder)}, nil
}

// inspect makes sure that no link leads out of what is to be placed, and gives it its owner.
func (j *fetchJob) inspect(ctx context.Context, top string) error {
	return fs.WalkDir(j.stage.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Type() == fs.ModeSymlink {
			inner := strings.TrimPrefix(name, top+"/")
			if target, err := j.stage.Readlink(name); err != nil || !staysInside(inner, target) {
				return fmt.Errorf("the link %.200q could lead out of the artifact's directory", inner)
			}
		}
		if err := chown(j.stage.Root, name, j.Owner); err != nil {
			return err
		}
		return ctx.Err()
	})
}

// staysInside judges a link whose own path has no links. It may climb only at the
// start of its target: a later ".." could climb out of wherever another link led.
func staysInside(link, target string) bool {
	target = filepath.ToSlash(target)
	if path.IsAbs(target) || filepath.VolumeName(target) != "" {
		return false
	}
	room := strings.Count(link, "/")
	for part := range strings.SplitSeq(target, "/") {
		switch part {
		case "", ".":
		case "..":
			if room--; room < 0 {
				return false
			}
		default:
			room = 0
		}
	}
	return true
}

func chown(root *os.Root, name string, owner *Owner) error {
	if owner == nil {
		return nil
	}
	if err := root.Lchown(name, owner.UID, owner.GID); err != nil {
		return fmt.Errorf("cannot set its owner: %w", taskfs.Cause(err))
	}
	return nil
}
