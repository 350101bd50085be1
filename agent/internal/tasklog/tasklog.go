// Package tasklog keeps one stream of a task's output in a bounded series of
// files, TASK.STREAM.0, TASK.STREAM.1 and so on, and reads them back as one.
// Readers and the writer share nothing but the files.
package tasklog

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/structs"
)

// Log names one stream of one task. Tasks can change their folder, so every
// access goes through an [os.Root], which no link or name can lead out of.
type Log struct {
	Dir    allocdir.Dir
	Task   string
	Stream structs.LogStream
}

// part is one file of the series.
type part struct {
	index int
	size  int64
}

func (l Log) prefix() string { return l.Task + "." + string(l.Stream) + "." }

func (l Log) pathOf(index int) string {
	return path.Join(allocdir.LogsPath, l.prefix()+strconv.Itoa(index))
}

func (l Log) open(index, flags int) (*os.File, error) {
	root, err := os.OpenRoot(l.Dir.Path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(l.pathOf(index), flags, 0o644)
}

func (l Log) remove(index int) error {
	root, err := os.OpenRoot(l.Dir.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.Remove(l.pathOf(index))
}

// parts lists the files, oldest first. A folder that is not there has none.
func (l Log) parts() ([]part, error) {
	root, err := os.OpenRoot(l.Dir.Path)
	if err != nil {
		return nil, unlessMissing(err)
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), allocdir.LogsPath)
	if err != nil {
		return nil, unlessMissing(err)
	}
	var parts []part
	for _, entry := range entries {
		suffix, ours := strings.CutPrefix(entry.Name(), l.prefix())
		index, err := strconv.Atoi(suffix)
		if !ours || err != nil || index < 0 || strconv.Itoa(index) != suffix {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			parts = append(parts, part{index, info.Size()})
		}
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.index, b.index) })
	return parts, nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// End returns how many bytes have ever been written to a log whose files are
// rotated at fileBytes, including those of files that have since been removed.
func (l Log) End(fileBytes int64) (int64, error) {
	parts, err := l.parts()
	if len(parts) == 0 {
		return 0, err
	}
	last := parts[len(parts)-1]
	return int64(last.index)*fileBytes + last.size, nil
}
