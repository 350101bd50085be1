// Package allocdir lays out what a node keeps on disk for its allocations:
//
//	allocs/ID/alloc/{data,logs,tmp}     shared by the allocation's tasks
//	allocs/ID/TASK/{local,secrets,tmp}  one task's own
//	records/ID/                         the agent's and its drivers' notes, which are not for tasks
package allocdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

const sharedName = "alloc"

// LogsPath is where logs are kept, relative to an allocation's folder.
const LogsPath = sharedName + "/logs"

// Store holds the folders of all of a node's allocations.
type Store struct {
	allocs, records string
}

// Open returns the store under an absolute path, creating it if need be.
func Open(dataDir string) (Store, error) {
	s := Store{allocs: filepath.Join(dataDir, "allocs"), records: filepath.Join(dataDir, "records")}
	return s, errors.Join(makeDir(s.allocs, 0o711), makeDir(s.records, 0o700))
}

// IDs lists the allocations that have left anything in the store.
func (s Store) IDs() ([]string, error) {
	folders, folderErr := os.ReadDir(s.allocs)
	records, recordErr := os.ReadDir(s.records)
	var ids []string
	for _, entry := range slices.Concat(folders, records) {
		ids = append(ids, entry.Name())
	}
	slices.Sort(ids)
	return slices.Compact(ids), errors.Join(folderErr, recordErr)
}

// Dir returns the place of one allocation, which need not exist yet.
func (s Store) Dir(allocID string) (Dir, error) {
	if !IsPlainName(allocID) {
		return Dir{}, fmt.Errorf("allocation ID %q cannot name a directory", allocID)
	}
	return Dir{Path: filepath.Join(s.allocs, allocID), Record: filepath.Join(s.records, allocID)}, nil
}

// IsPlainName reports whether name can only mean an entry of one folder.
func IsPlainName(name string) bool {
	return name != "." && filepath.IsLocal(name) && !strings.ContainsAny(name, "/\\\x00")
}

// Dir is the place of one allocation.
type Dir struct {
	Path   string // its folder
	Record string // the folder of the agent's notes on it
}

// ID returns the allocation's.
func (d Dir) ID() string { return filepath.Base(d.Path) }

// TemplatesDir returns the folder of the agent's notes on a task's templates.
func (d Dir) TemplatesDir(task string) string { return filepath.Join(d.Record, "templates", task) }

// Exists reports whether the allocation's folder has been built, and not yet removed.
func (d Dir) Exists() bool {
	_, err := os.Lstat(d.Path)
	return err == nil
}

// TaskDir is the folders of one task.
type TaskDir struct {
	Path, Local, Secrets, Tmp string
}

// Shared returns the folder that all the tasks share.
func (d Dir) Shared() string { return filepath.Join(d.Path, sharedName) }

// Task returns the folders of a task that Build has accepted.
func (d Dir) Task(name string) TaskDir {
	path := filepath.Join(d.Path, name)
	return TaskDir{
		Path:    path,
		Local:   filepath.Join(path, "local"),
		Secrets: filepath.Join(path, "secrets"),
		Tmp:     filepath.Join(path, "tmp"),
	}
}

// Build creates the folders for the tasks.
func (d Dir) Build(tasks []*structs.Task) error {
	type folder struct {
		path string
		mode fs.FileMode
	}
	const sharedMode = 0o777 // The tasks may run as different users, whom a container's image can choose.
	folders := []folder{
		{d.Path, 0o755},
		{d.Shared(), sharedMode | fs.ModeSticky},
		{filepath.Join(d.Shared(), "data"), sharedMode},
		{filepath.Join(d.Shared(), "tmp"), sharedMode},
		{filepath.Join(d.Path, LogsPath), 0o755},
	}
	for _, task := range tasks {
		if !IsPlainName(task.Name) || strings.EqualFold(task.Name, sharedName) {
			return fmt.Errorf("task name %q cannot name a task's directory", task.Name)
		}
		t := d.Task(task.Name)
		folders = append(folders, folder{t.Path, 0o755}, folder{t.Local, 0o755}, folder{t.Secrets, 0o700}, folder{t.Tmp, 0o755})
	}
	for _, f := range folders {
		if err := makeDir(f.path, f.mode); err != nil {
			return err
		}
	}
	return nil
}

// WriteLocal writes a file that a task of any user can read. Its name starts from
// the task's local folder, with either kind of slash, and may not leave the
// allocation's.
func (d Dir) WriteLocal(task, name string, data []byte) error {
	inside := filepath.Join(task, "local", strings.ReplaceAll(name, `\`, "/"))
	if !filepath.IsLocal(inside) {
		return fmt.Errorf("%q leaves the allocation's directory", name)
	}
	root, err := os.OpenRoot(d.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := makeMissingDirs(root, filepath.Dir(inside)); err != nil {
		return err
	}
	if info, err := root.Lstat(inside); err == nil && !info.IsDir() { // An inherited disk may have anything there.
		if err := root.Remove(inside); err != nil {
			return err
		}
	}
	if err := root.WriteFile(inside, data, 0o644); err != nil {
		return err
	}
	return root.Chmod(inside, 0o644) // whatever the umask
}

func makeMissingDirs(root *os.Root, path string) error {
	if _, err := root.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeMissingDirs(root, filepath.Dir(path)); err != nil {
		return err
	}
	if err := root.Mkdir(path, 0o755); err != nil {
		return err
	}
	return root.Chmod(path, 0o755)
}

// makeDir makes a folder with exactly that mode, whatever the umask.
func makeDir(path string, mode fs.FileMode) error {
	if err := os.Mkdir(path, mode.Perm()); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Chmod(path, mode)
}

// Remove deletes all that is kept for the allocation.
func (d Dir) Remove() error { return errors.Join(RemoveTree(d.Path), os.RemoveAll(d.Record)) }

// RemoveTree is [os.RemoveAll], but is not stopped by read-only folders, which
// build tools like to leave. It follows no link out of the tree.
func RemoveTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	if root, err := os.OpenRoot(path); err == nil {
		// Whatever goes wrong here, the second removal will say so.
		_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = root.Chmod(name, 0o700)
			}
			return nil
		})
		root.Close()
	}
	return os.RemoveAll(path)
}
