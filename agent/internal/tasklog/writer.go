package tasklog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Limits bounds what is kept of a stream. Both must be positive.
type Limits struct {
	Files     int
	FileBytes int64
}

// Writer appends to a log. It is for one goroutine at a time.
type Writer struct {
	log     Log
	limits  Limits
	onError func(error)

	file    *os.File
	current part
	failing bool
}

// NewWriter opens the log where it left off. Output that cannot be written is
// dropped, so that a full disk does not block or break the task; onError is
// told once of each spell of failures.
func (l Log) NewWriter(limits Limits, onError func(error)) (*Writer, error) {
	parts, err := l.parts()
	if err != nil {
		return nil, err
	}
	var last part
	if len(parts) > 0 {
		last = parts[len(parts)-1]
	}
	w := &Writer{log: l, limits: limits, onError: onError}
	return w, w.moveTo(last)
}

// Write never fails.
func (w *Writer) Write(data []byte) (int, error) {
	err := w.write(data)
	if err != nil && !w.failing {
		w.onError(err)
	}
	w.failing = err != nil
	return len(data), nil
}

func (w *Writer) write(data []byte) error {
	for len(data) > 0 {
		if w.current.size >= w.limits.FileBytes {
			if err := w.moveTo(part{index: w.current.index + 1}); err != nil {
				return err
			}
		}
		room := w.limits.FileBytes - w.current.size
		n, err := w.file.Write(data[:min(int64(len(data)), room)])
		w.current.size += int64(n)
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

func (w *Writer) moveTo(next part) error {
	file, err := w.log.openToAppend(next.index)
	if err != nil {
		return err
	}
	if w.file != nil {
		w.file.Close()
	}
	w.file, w.current = file, next
	w.prune()
	return nil
}

// openToAppend refuses a link or a named pipe that a task has left under the
// file's name. One would lead the writer to another file, and the other stall it.
func (l Log) openToAppend(index int) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_APPEND | syscall.O_NONBLOCK
	file, err := l.open(index, flags|os.O_CREATE|os.O_EXCL)
	if !errors.Is(err, fs.ErrExist) {
		return file, err
	}
	if file, err = l.open(index, flags); err != nil {
		return nil, err
	}
	opened, openedErr := file.Stat()
	named, namedErr := os.Lstat(filepath.Join(l.Dir.Path, l.pathOf(index)))
	if openedErr != nil || namedErr != nil || !named.Mode().IsRegular() || !os.SameFile(opened, named) {
		file.Close()
		return nil, fmt.Errorf("%s is not a plain file", l.pathOf(index))
	}
	return file, nil
}

// prune removes the oldest files. One that will not go, as on Windows while it
// is being read, is tried again next time.
func (w *Writer) prune() {
	parts, _ := w.log.parts()
	for _, old := range parts[:max(0, len(parts)-w.limits.Files)] {
		_ = w.log.remove(old.index)
	}
}

// Close releases the current file.
func (w *Writer) Close() error { return w.file.Close() }
