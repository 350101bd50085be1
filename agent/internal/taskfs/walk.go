package taskfs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
)

const maxLinks = 16

// Dir is an open folder. Nothing that is done through it can leave it.
type Dir struct {
	*os.Root
	Place string // where it was found in the allocation's folder, with no links
}

// MakeDir opens a folder, first making what is missing of it for the owner, who may be nil.
func (f FS) MakeDir(name string, owner *Owner) (Dir, error) {
	place, err := f.locate(name)
	if err != nil {
		return Dir{}, err
	}
	w := walk{FS: f, create: true, owner: owner}
	dir, err := w.open(place)
	return dir, Cause(err)
}

// MakeParent is [FS.MakeDir] for the folder that holds a file, whose name in it is returned.
func (f FS) MakeParent(name string, owner *Owner) (Dir, string, error) {
	place, err := f.locate(name)
	if err != nil {
		return Dir{}, "", err
	}
	w := walk{FS: f, create: true, owner: owner}
	dir, err := w.openParent(place)
	return dir, path.Base(place), Cause(err)
}

// IsDir reports whether there is a folder of that name.
func (f FS) IsDir(name string) bool {
	place, err := f.locate(name)
	if err != nil {
		return false
	}
	w := walk{FS: f}
	dir, err := w.open(place)
	return err == nil && dir.Close() == nil
}

// walk descends one folder at a time, and follows links by hand. A single
// [os.Root] would let a link lead to another task's folder.
type walk struct {
	FS
	create bool
	owner  *Owner
	links  int
}

func (w *walk) openParent(place string) (Dir, error) {
	dir, err := w.open(path.Dir(place))
	if err == nil && w.isOthersSecrets(path.Join(dir.Place, path.Base(place))) {
		dir.Close()
		return Dir{}, errSecrets
	}
	return dir, err
}

func (w *walk) open(place string) (Dir, error) {
	root, err := os.OpenRoot(w.alloc)
	if err != nil {
		return Dir{}, err
	}
	dir := Dir{Root: root, Place: "."}
	for name := range strings.SplitSeq(place, "/") {
		next, err := w.enter(dir, name)
		dir.Close()
		if err != nil {
			return Dir{}, err
		}
		dir = next
	}
	return dir, nil
}

func (w *walk) enter(dir Dir, name string) (Dir, error) {
	place := path.Join(dir.Place, name)
	if w.isOthersSecrets(place) {
		return Dir{}, errSecrets
	}
	made := w.create && !exists(dir, name)
	if made {
		if err := dir.Mkdir(name, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return Dir{}, err
		}
	}
	seen, err := dir.Lstat(name)
	switch {
	case err != nil:
		return Dir{}, err
	case seen.Mode()&fs.ModeSymlink != 0:
		target, err := w.readLink(dir, name)
		if err != nil {
			return Dir{}, err
		}
		return w.open(target)
	case !seen.IsDir():
		return Dir{}, errNotDir
	}
	root, err := dir.OpenRoot(name + "/.") // with the dot, a pipe put in its place is not opened
	if err != nil {
		return Dir{}, err
	}
	if err := w.settle(root, seen, made); err != nil {
		root.Close()
		return Dir{}, err
	}
	return Dir{Root: root, Place: place}, nil
}

func exists(dir Dir, name string) bool {
	_, err := dir.Lstat(name)
	return err == nil
}

// settle makes sure that the folder opened is the one that was seen, and gives a
// new one its owner, and its mode whatever the umask.
func (w *walk) settle(root *os.Root, seen fs.FileInfo, made bool) error {
	opened, err := root.Stat(".")
	switch {
	case err != nil:
		return err
	case !os.SameFile(seen, opened):
		return errSwapped
	case !made:
		return nil
	case w.owner != nil:
		if err := root.Chown(".", w.owner.UID, w.owner.GID); err != nil {
			return err
		}
	}
	return root.Chmod(".", 0o755)
}

func (w *walk) readLink(dir Dir, name string) (string, error) {
	if w.links++; w.links > maxLinks {
		return "", errLoop
	}
	target, err := dir.Readlink(name)
	if err != nil {
		return "", err
	}
	return w.follow(path.Join(dir.Place, name), target)
}

// Names lists a folder, in no order. It does not block if a task has put a pipe in the folder's place.
func Names(root *os.Root, folder string) ([]string, error) {
	dir, err := root.Open(folder + "/.") // With the dot, only a folder can be opened.
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}
