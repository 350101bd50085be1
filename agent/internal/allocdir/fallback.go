package allocdir

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// GoodVersionFile returns where the version is kept that the allocation may fall back to.
func (d Dir) GoodVersionFile() string { return filepath.Join(d.Record, "fallback.json") }

// GoodFilesDir returns the folder for that version's artifacts and rendered templates.
func (d Dir) GoodFilesDir() string { return filepath.Join(d.Record, "fallback") }

// Sibling returns the place of another allocation in the same store.
func (d Dir) Sibling(allocID string) Dir {
	return Dir{Path: filepath.Join(filepath.Dir(d.Path), allocID), Record: filepath.Join(filepath.Dir(d.Record), allocID)}
}

// Reset removes all that the tasks have left, so that others can be built in their
// place. The logs stay, and so do the shared data and the local folders of any sticky tasks.
func (d Dir) Reset(sticky []*structs.Task) error {
	spared := []string{LogsPath}
	for _, task := range sticky {
		spared = append(spared, sharedName+"/data", task.Name+"/local")
	}
	return errors.Join(d.prune(".", spared), os.RemoveAll(d.TemplatesDir("")))
}

// prune spares only true folders, and no link that a task has put in the place of one.
func (d Dir) prune(folder string, spared []string) error {
	entries, err := os.ReadDir(filepath.Join(d.Path, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		switch place := path.Join(folder, entry.Name()); {
		case !entry.IsDir():
			err = errors.Join(err, os.Remove(filepath.Join(d.Path, place)))
		case slices.Contains(spared, place):
		case slices.ContainsFunc(spared, func(inner string) bool { return path.Dir(inner) == place }):
			err = errors.Join(err, d.prune(place, spared))
		default:
			err = errors.Join(err, RemoveTree(filepath.Join(d.Path, place)))
		}
	}
	return err
}
