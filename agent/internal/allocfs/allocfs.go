// Package allocfs reads an allocation's folder on behalf of someone outside it.
//
// Tasks may change the folder at any moment, so nothing is decided by a name
// alone: what has been opened is checked. No path leads out of the folder or
// into a task's secrets, and nothing that could block is read.
package allocfs

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/drover-sched/drover/structs"
)

// maxEntries is the most that a folder can hold and still be listed.
const maxEntries = 50_000

// Folder is the path of an allocation's folder. The paths that its methods take
// start from there, and their errors have a [structs.ErrorKind].
type Folder string

// Stat describes what a path leads to.
func (f Folder) Stat(path string) (fs.FileInfo, error) {
	return visit(f, path, func(_ *walker, target entry) (fs.FileInfo, error) { return target.info, nil })
}

// Open opens a regular file for reading.
func (f Folder) Open(path string) (*os.File, error) {
	return visit(f, path, func(w *walker, target entry) (*os.File, error) {
		switch mode := target.info.Mode(); {
		case mode.IsDir():
			return nil, structs.ErrInvalid.Withf("it is a directory")
		case !mode.IsRegular():
			return nil, structs.ErrInvalid.Withf("it is not a regular file")
		}
		return w.open(target)
	})
}

// List describes a folder's entries, by name, without following links.
func (f Folder) List(path string) ([]fs.FileInfo, error) {
	return visit(f, path, func(w *walker, target entry) ([]fs.FileInfo, error) {
		if !target.info.IsDir() {
			return nil, syscall.ENOTDIR
		}
		return list(w.here())
	})
}

func list(folder *os.Root) ([]fs.FileInfo, error) {
	file, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(maxEntries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(names) > maxEntries {
		return nil, structs.ErrInvalid.Withf("it has more entries than the %d that can be listed", maxEntries)
	}
	slices.Sort(names)
	infos := make([]fs.FileInfo, 0, len(names))
	for _, name := range names {
		if info, err := folder.Lstat(name); err == nil {
			infos = append(infos, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return infos, nil
}

// attempts is how often a path is tried while tasks keep replacing what it names.
const attempts = 3

func visit[T any](f Folder, path string, use func(*walker, entry) (T, error)) (result T, err error) {
	try := func() (none T, _ error) {
		w, err := newWalker(string(f))
		if err != nil {
			return none, err
		}
		defer w.close()
		target, err := w.resolve(path)
		if err != nil {
			return none, err
		}
		return use(w, target)
	}
	for range attempts {
		if result, err = try(); !errors.Is(err, errReplaced) {
			break
		}
	}
	return result, explain(cmp.Or(path, "/"), err)
}

// explain gives an error its kind, and names the caller's path and not the node's.
func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	kind, _ := errors.AsType[structs.ErrorKind](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		kind, err = structs.ErrNotFound, errors.New("no such file or directory")
	case errors.Is(err, fs.ErrPermission):
		kind = structs.ErrDenied
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.ENAMETOOLONG):
		kind = structs.ErrInvalid
	}
	return kind.Withf("%.200q: %v", path, err)
}
