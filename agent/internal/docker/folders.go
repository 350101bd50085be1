package docker

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/moby/api/types/container"

	"github.com/drover-sched/drover/agent/driver"
)

var errOutside = errors.New("leaves the allocation's directory")

// What becomes of a path that is missing.
const createIfMissing, mustExist = true, false

// resolveInside returns a path without links, or errOutside unless it lies in
// the allocation's folder. If create is set, a missing one becomes a folder.
func resolveInside(allocDir, path string, create bool) (string, error) {
	name, inside := relative(allocDir, path)
	if !inside {
		return "", errOutside
	}
	resolved, err := filepath.EvalSymlinks(path)
	if create && errors.Is(err, fs.ErrNotExist) {
		if err = makeOpenFolder(allocDir, name); err == nil {
			resolved, err = filepath.EvalSymlinks(path)
		}
	}
	if err != nil {
		return "", err
	}
	top, err := filepath.EvalSymlinks(allocDir)
	if err != nil {
		return "", err
	}
	if _, inside := relative(top, resolved); !inside {
		return "", errOutside
	}
	return resolved, nil
}

func relative(top, path string) (name string, inside bool) {
	name, err := filepath.Rel(top, path)
	return name, err == nil && filepath.IsLocal(name)
}

func makeOpenFolder(allocDir, name string) error {
	root, err := os.OpenRoot(allocDir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(name, 0o755); err != nil {
		return err
	}
	return root.Chmod(name, 0o777)
}

// openFolders lets any user of a container write to the task's folders: images
// choose their own users, and many switch to another once they run. The
// machine's users are kept from the secrets by closing the folder above, which
// the container does not see, unless the job has asked to mount it.
func openFolders(dirs driver.Dirs, mounts []container.MountPoint) error {
	root, err := os.OpenRoot(dirs.Alloc)
	if err != nil {
		return err
	}
	defer root.Close()
	modes := map[string]fs.FileMode{
		dirs.Task:                          0o700,
		dirs.Local:                         0o777,
		dirs.Secrets:                       0o777,
		dirs.Shared:                        0o777 | fs.ModeSticky, // so that the logs stay where they are
		filepath.Join(dirs.Shared, "data"): 0o777,
		filepath.Join(dirs.Shared, "tmp"):  0o777,
	}
	if own, _ := filepath.EvalSymlinks(dirs.Task); slices.ContainsFunc(mounts, func(m container.MountPoint) bool { return m.Source == own }) {
		modes[dirs.Task] = 0o755
	}
	for _, path := range slices.Sorted(maps.Keys(modes)) { // a folder before its content
		name, _ := relative(dirs.Alloc, path)
		// A task may have removed one, or replaced it with something of its own.
		if info, err := root.Lstat(name); err != nil || !info.IsDir() || info.Mode()&^fs.ModeDir == modes[path] {
			continue
		}
		if err := root.Chmod(name, modes[path]); err != nil {
			return err
		}
	}
	return nil
}
