package allocfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/drover-sched/drover/structs"
)

const (
	maxPathBytes = 4096
	maxLinks     = 16
)

var (
	errOutside  = structs.ErrDenied.Withf("it escapes from the allocation's directory")
	errSecret   = structs.ErrDenied.Withf("a task's secrets cannot be read")
	errReplaced = structs.ErrConflict.Withf("it was replaced while it was being opened")
)

// walker follows a path one name at a time, and links by itself, so that it
// sees every folder that the path passes through.
type walker struct {
	trail   []*os.Root // from the allocation's folder to where it is now
	top     string     // the name of the second of those
	secrets secrets
}

// entry is a name in the folder where the walker is, and what that name meant.
type entry struct {
	name string
	info fs.FileInfo
}

func newWalker(folder string) (*walker, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	w := &walker{trail: []*os.Root{root}}
	if w.secrets, err = findSecrets(root); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *walker) here() *os.Root { return w.trail[len(w.trail)-1] }

func (w *walker) leave() {
	_ = w.here().Close()
	w.trail = w.trail[:len(w.trail)-1]
}

func (w *walker) close() {
	for len(w.trail) > 0 {
		w.leave()
	}
}

// resolve ends inside the folder that a path leads to, or else beside the file.
func (w *walker) resolve(path string) (entry, error) {
	if len(path) > maxPathBytes {
		return entry{}, structs.ErrInvalid.Withf("a path has at most %d bytes", maxPathBytes)
	}
	for names, links := split(path), 0; len(names) > 0; {
		next, err := w.step(names[0])
		switch names = names[1:]; {
		case err != nil:
			return entry{}, err
		case next.info == nil:
		case next.info.Mode()&fs.ModeSymlink != 0:
			if links++; links > maxLinks {
				return entry{}, structs.ErrInvalid.Withf("it passes through more than %d links", maxLinks)
			}
			target, err := w.readLink(next.name)
			if err != nil {
				return entry{}, err
			}
			names = append(split(target), names...)
		case len(names) > 0:
			return entry{}, syscall.ENOTDIR
		default:
			return next, w.secrets.checkFile(next.info)
		}
	}
	info, err := w.here().Stat(".")
	return entry{".", info}, err
}

func split(path string) []string {
	return strings.FieldsFunc(filepath.ToSlash(path), func(r rune) bool { return r == '/' })
}

// step moves to a folder. Anything else, it returns.
func (w *walker) step(name string) (entry, error) {
	switch {
	case name == ".":
		return entry{}, nil
	case name == ".." && len(w.trail) == 1:
		return entry{}, errOutside
	case name == "..":
		w.leave()
		return entry{}, nil
	case len(w.trail) == 2 && namesSecrets(w.top, name):
		return entry{}, errSecret
	}
	info, err := w.here().Lstat(name)
	if err != nil || !info.IsDir() {
		return entry{name, info}, err
	}
	if w.secrets.isFolder(info) {
		return entry{}, errSecret
	}
	folder, err := openFolder(w.here(), entry{name, info})
	if err != nil {
		return entry{}, err
	}
	if w.trail = append(w.trail, folder); len(w.trail) == 2 {
		w.top = name
	}
	return entry{}, nil
}

func (w *walker) readLink(name string) (string, error) {
	target, err := w.here().Readlink(name)
	if err == nil && (filepath.VolumeName(target) != "" || strings.HasPrefix(filepath.ToSlash(target), "/")) {
		err = errOutside
	}
	return target, err
}

// open fails unless the name still means the same file.
func (w *walker) open(e entry) (*os.File, error) {
	// The flags matter only if a FIFO or a terminal has just taken the file's place.
	file, err := w.here().OpenFile(e.name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	// A deleted file's number may be given to the next one made, of whatever type.
	if opened, err := file.Stat(); err != nil || !os.SameFile(e.info, opened) || !opened.Mode().IsRegular() {
		_ = file.Close()
		return nil, errReplaced
	}
	return file, nil
}

// openFolder fails unless the name still means the same folder.
func openFolder(parent *os.Root, e entry) (*os.Root, error) {
	folder, err := parent.OpenRoot(e.name + "/.") // The dot keeps a FIFO from being opened.
	if err != nil {
		return nil, err
	}
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(e.info, opened) {
		_ = folder.Close()
		return nil, errReplaced
	}
	return folder, nil
}
