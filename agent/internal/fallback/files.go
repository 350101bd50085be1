package fallback

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/taskfs"
	"github.com/drover-sched/drover/agent/internal/templates"
	"github.com/drover-sched/drover/agent/internal/treecopy"
	"github.com/drover-sched/drover/internal/atomicfile"
)

// Files is a folder with what one task would otherwise get from a server or the
// network. It lies in an allocation's record, which only the agent can enter.
//
//	artifacts/N     a copy of the Nth place that its artifacts filled
//	artifacts.json  those places; written last, so it says that the copies are whole
//	templates.json  its rendered templates
type Files string

// FilesOf returns those that an allocation keeps for a task of the good version.
func FilesOf(dir allocdir.Dir, task string) Files {
	return Files(filepath.Join(dir.GoodFilesDir(), task))
}

// Pass moves all the kept files, if there are any, from one allocation to another.
func Pass(from, to allocdir.Dir) error {
	err := os.Rename(from.GoodFilesDir(), to.GoodFilesDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (f Files) path(name string) string { return filepath.Join(string(f), name) }
func (f Files) copyAt(i int) string     { return filepath.Join(f.path("artifacts"), strconv.Itoa(i)) }

func (f Files) save(name string, record any) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	return errors.Join(atomicfile.Save(f.path(name), record), atomicfile.SyncDir(filepath.Dir(string(f))))
}

// KeepTemplates stores a task's rendered templates.
func (f Files) KeepTemplates(set *templates.Set) error {
	renderings, err := set.Renderings()
	if err != nil {
		return err
	}
	return f.save("templates.json", renderings)
}

// InstallTemplates puts them in another allocation. The error is [fs.ErrNotExist] if none were kept.
func (f Files) InstallTemplates(set *templates.Set, fromAllocID string) error {
	var renderings []templates.Rendering
	if err := atomicfile.Load(f.path("templates.json"), &renderings); err != nil {
		return err
	}
	return set.Install(renderings, fromAllocID)
}

// KeepArtifacts copies some places in an allocation's folder, as a task may read them.
// It does nothing if that has been done: a sticky disk may have moved on since.
func (f Files) KeepArtifacts(ctx context.Context, from driver.Dirs, places []string) error {
	if _, err := os.Stat(f.path("artifacts.json")); err == nil {
		return nil
	}
	err := errors.Join(allocdir.RemoveTree(f.path("artifacts")), os.MkdirAll(f.path("artifacts"), 0o700))
	for i := 0; i < len(places) && err == nil; i++ {
		err = copyOut(ctx, from, places[i], f.copyAt(i))
	}
	if err != nil {
		return errors.Join(err, allocdir.RemoveTree(f.path("artifacts")))
	}
	return errors.Join(atomicfile.SyncDir(f.path("artifacts")), f.save("artifacts.json", places))
}

func copyOut(ctx context.Context, from driver.Dirs, place, to string) error {
	parent, name, err := taskfs.New(from).MakeParent(filepath.Join(from.Alloc, place), nil)
	if err != nil {
		return err
	}
	defer parent.Close()
	return treecopy.Copy(ctx, parent.Root, name, to, treecopy.FreeBytes)
}

// InstallArtifacts moves the copies to the same places in an allocation of which
// nothing runs, and returns those. If it is cut short it can be called again. The
// error is [fs.ErrNotExist] if none were kept.
func (f Files) InstallArtifacts(to driver.Dirs, owner *taskfs.Owner) (places []string, err error) {
	err = atomicfile.Load(f.path("artifacts.json"), &places)
	for i := 0; i < len(places) && err == nil; i++ {
		if _, missing := os.Lstat(f.copyAt(i)); missing == nil { // Otherwise it has been moved, or its task had deleted it.
			err = moveIn(f.copyAt(i), to, places[i], owner)
		}
	}
	return places, err
}

func moveIn(kept string, to driver.Dirs, place string, owner *taskfs.Owner) error {
	parent, name, err := taskfs.New(to).MakeParent(filepath.Join(to.Alloc, place), owner)
	if err != nil {
		return err
	}
	defer parent.Close()
	if err := parent.RemoveAll(name); err != nil {
		return err
	}
	folder := filepath.Join(to.Alloc, parent.Place)
	return errors.Join(os.Rename(kept, filepath.Join(folder, name)), atomicfile.SyncDir(folder))
}
