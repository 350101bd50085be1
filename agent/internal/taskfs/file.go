package taskfs

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// ReadFile returns the content and permissions of a regular file of at most maxBytes.
func (f FS) ReadFile(name string, maxBytes int) ([]byte, fs.FileMode, error) {
	place, err := f.locate(name)
	if err != nil {
		return nil, 0, err
	}
	w := walk{FS: f}
	file, seen, err := w.openFile(place)
	if err != nil {
		return nil, 0, Cause(err)
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !opened.Mode().IsRegular() || !os.SameFile(seen, opened) {
		return nil, 0, errSwapped
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(maxBytes)+1))
	if len(data) > maxBytes {
		return nil, 0, fmt.Errorf("it is larger than the limit of %d bytes", maxBytes)
	}
	return data, seen.Mode().Perm(), Cause(err)
}

func (w *walk) openFile(place string) (*os.File, fs.FileInfo, error) {
	dir, err := w.openParent(place)
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()
	name := path.Base(place)
	seen, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, nil, err
	case seen.Mode()&fs.ModeSymlink != 0:
		target, err := w.readLink(dir, name)
		if err != nil {
			return nil, nil, err
		}
		return w.openFile(target)
	case !seen.Mode().IsRegular():
		return nil, nil, errNotFile
	}
	file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	return file, seen, err
}

// WriteFile replaces a file in one step, so that a reader sees all of the old or
// all of the new. A link of that name is replaced, not followed. The owner, who
// may be nil, also gets any folders that have to be made.
func (f FS) WriteFile(name string, data []byte, mode fs.FileMode, owner *Owner) error {
	dir, base, err := f.MakeParent(name, owner)
	if err != nil {
		return err
	}
	defer dir.Close()
	if old, err := dir.Lstat(base); err == nil && old.IsDir() {
		return errors.New("there is a directory of that name")
	}
	draft := DraftName()
	file, err := dir.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Cause(err)
	}
	err = fill(file, data, mode, owner)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = dir.Rename(draft, base)
	}
	if err != nil {
		_ = dir.Remove(draft) // the first error is the one to tell
	}
	return Cause(err)
}

func fill(file *os.File, data []byte, mode fs.FileMode, owner *Owner) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	if owner != nil {
		if err := file.Chown(owner.UID, owner.GID); err != nil {
			return fmt.Errorf("cannot set its owner: %w", Cause(err))
		}
	}
	if err := file.Chmod(mode.Perm()); err != nil {
		return err
	}
	return file.Sync()
}

// DraftName returns a name, which no task can guess, for work in progress.
func DraftName() string { return ".drover-" + rand.Text() }
