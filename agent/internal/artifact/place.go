package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/drover-sched/drover/agent/internal/taskfs"
)

// place moves a result to the destination, beside whatever is there. It goes under
// a draft's name first, so that all that is left to do then is to rename.
func (j *fetchJob) place(got result) error {
	destination := cmp.Or(j.Destination, "local/")
	if err := j.placeAt(destination, got); err != nil {
		return fmt.Errorf("cannot put it in %q: %w", destination, taskfs.Cause(err))
	}
	return nil
}

func (j *fetchJob) placeAt(destination string, got result) error {
	dir, name, err := j.openDestination(destination, got)
	if err != nil {
		return err
	}
	defer dir.Close()
	draft := taskfs.DraftName()
	defer func() { _ = dir.RemoveAll(draft) }() // by then it is empty, unless there is an error to tell
	if err := j.bring(got.path, dir, draft); err != nil {
		return err
	}
	moves, err := planMoves(dir.Root, draft, name)
	if err != nil {
		return err
	}
	if err := j.tellPlaces(dir, draft, name); err != nil {
		return err
	}
	for _, m := range moves {
		if m.unlink {
			_ = dir.Remove(m.to) // if this fails, so does the next
		}
		if err := dir.Rename(m.from, m.to); err != nil {
			return err
		}
	}
	return nil
}

// tellPlaces names what is about to be placed, and not the folder that it shares with other files.
func (j *fetchJob) tellPlaces(dir taskfs.Dir, draft, name string) (err error) {
	if j.Placed == nil {
		return nil
	}
	names := []string{name}
	if name == "." {
		names, err = taskfs.Names(dir.Root, draft)
	}
	for _, name := range names {
		j.Placed(path.Join(dir.Place, name))
	}
	return err
}

// openDestination returns a folder, and the name in it that the result is to have.
func (j *fetchJob) openDestination(destination string, got result) (taskfs.Dir, string, error) {
	disk := taskfs.New(j.Dirs)
	if j.Mode == "file" && !strings.HasSuffix(destination, "/") && !disk.IsDir(destination) {
		return disk.MakeParent(destination, j.Owner)
	}
	dir, err := disk.MakeDir(destination, j.Owner)
	return dir, cmp.Or(got.name, "."), err
}

// bring moves something from the stage to a folder, which may be on another disk.
func (j *fetchJob) bring(staged string, dir taskfs.Dir, name string) error {
	alloc, err := os.OpenRoot(j.Dirs.Alloc)
	if err != nil {
		return err
	}
	defer alloc.Close()
	if alloc.Rename(path.Join(j.stage.place, staged), path.Join(dir.Place, name)) == nil {
		return nil
	}
	return fs.WalkDir(j.stage.FS(), staged, func(from string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := name + strings.TrimPrefix(from, staged)
		if err := copyEntry(j.stage.Root, from, dir.Root, to); err != nil {
			return err
		}
		return chown(dir.Root, to, j.Owner)
	})
}

func copyEntry(source *os.Root, from string, sink *os.Root, to string) error {
	info, err := source.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return cmp.Or(sink.Mkdir(to, 0o700), sink.Chmod(to, info.Mode().Perm()))
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := source.Readlink(from)
		if err != nil {
			return err
		}
		return sink.Symlink(target, to)
	}
	file, err := source.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return createFile(sink, entry{name: to, mode: info.Mode(), modified: info.ModTime(), content: file})
}

type move struct {
	from, to string
	unlink   bool // a link is in the way
}

// planMoves finds the renames that merge one tree into another, or why none can.
func planMoves(root *os.Root, from, to string) ([]move, error) {
	fresh, err := root.Lstat(from)
	if err != nil {
		return nil, err
	}
	old, err := root.Lstat(to)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return []move{{from: from, to: to}}, nil
	case err != nil:
		return nil, err
	case old.Mode().Type() == fs.ModeSymlink:
		return []move{{from: from, to: to, unlink: fresh.IsDir()}}, nil
	case old.IsDir() != fresh.IsDir():
		return nil, fmt.Errorf("%.200q is there already, and only one of the two is a directory", to)
	case !old.IsDir():
		return []move{{from: from, to: to}}, nil
	}
	names, err := taskfs.Names(root, from)
	if err != nil {
		return nil, err
	}
	var moves []move
	for _, name := range names {
		inner, err := planMoves(root, path.Join(from, name), path.Join(to, name))
		if err != nil {
			return nil, err
		}
		moves = append(moves, inner...)
	}
	return moves, nil
}
