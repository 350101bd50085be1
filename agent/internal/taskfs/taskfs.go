// Package taskfs reads and writes the files that a job names, on behalf of a task
// that may be running and may be hostile.
//
// Whatever links the task plants, and whenever it does so:
//
//  1. Nothing outside the allocation's folder is touched.
//  2. Nothing in the secrets folder of another task is touched.
//  3. A link leads only within the task's folder that holds it, or into the shared one.
//  4. No call waits on a pipe or a device.
package taskfs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/drover-sched/drover/agent/driver"
)

var (
	errLeaves  = errors.New("the path leaves the allocation's directory")
	errSecrets = errors.New("the path leads to another task's secrets")
	errLink    = errors.New("a symbolic link on the path leads out of its directory")
	errLoop    = errors.New("the path has too many symbolic links")
	errSwapped = errors.New("the path was changed while it was being opened")
	errNotDir  = errors.New("a part of the path is not a directory")
	errNotFile = errors.New("it is not a regular file")
)

// Owner is a user and a group. Either may be -1, which leaves it as it is.
type Owner struct {
	UID, GID int
}

// FS is one task's view of its allocation's folder.
type FS struct {
	alloc        string
	task, shared string // names in alloc
}

// New returns the view of the task that has those folders.
func New(dirs driver.Dirs) FS {
	return FS{alloc: dirs.Alloc, task: filepath.Base(dirs.Task), shared: filepath.Base(dirs.Shared)}
}

// locate returns where a job's path lies in the allocation's folder. The task's
// folder stands for both "." and "/", with the shared one in it as "alloc", which
// is how a confined task sees them.
func (f FS) locate(name string) (string, error) {
	from := f.task
	if rest, ok := cutFolder(filepath.ToSlash(name), filepath.ToSlash(f.alloc)); ok {
		from, name = ".", rest
	}
	place := path.Join(from, strings.ReplaceAll(name, `\`, "/"))
	if rest, ok := cutFolder(place, f.task+driver.SharedPath); ok {
		place = path.Join(f.shared, rest)
	}
	if place == "." || !filepath.IsLocal(place) {
		return "", errLeaves
	}
	return place, nil
}

// cutFolder returns the rest of a path that is the folder, or lies in it.
func cutFolder(name, folder string) (string, bool) {
	if name == folder {
		return ".", true
	}
	return strings.CutPrefix(name, folder+"/")
}

func top(place string) string {
	first, _, _ := strings.Cut(place, "/")
	return first
}

func (f FS) isOthersSecrets(place string) bool {
	owner, rest, _ := strings.Cut(place, "/")
	return owner != f.task && owner != f.shared && strings.EqualFold(top(rest), "secrets")
}

// follow returns where the link at a place leads.
func (f FS) follow(link, target string) (string, error) {
	slashed := filepath.ToSlash(target)
	place := path.Join(path.Dir(link), slashed)
	if path.IsAbs(slashed) || filepath.IsAbs(target) {
		if !f.isOwnAbsolute(slashed) {
			return "", errLink
		}
		place, _ = f.locate(target) // empty if it leaves, which is refused below
	}
	if top(place) != top(link) && top(place) != f.shared {
		return "", errLink
	}
	return place, nil
}

func (f FS) isOwnAbsolute(name string) bool {
	for _, folder := range []string{filepath.ToSlash(f.alloc), driver.SharedPath, driver.LocalPath, driver.SecretsPath} {
		if _, ok := cutFolder(name, folder); ok {
			return true
		}
	}
	return false
}

// Cause strips the name of the system call and its paths from an error, as they
// name drafts and the node's layout rather than anything that the job wrote.
func Cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil && isAboutPath(err) {
		return Cause(inner)
	}
	return err
}

func isAboutPath(err error) bool {
	switch err.(type) { //nolint:errorlint // a wrapped one has been given context, which must stay
	case *fs.PathError, *os.LinkError, *os.SyscallError:
		return true
	}
	return false
}
