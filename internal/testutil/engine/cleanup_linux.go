package engine

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// cleanUp removes the engine's processes, cgroups and folder. Its mounts and
// network devices go with the keeper's namespaces.
func (k *keeper) cleanUp() error {
	err := killDescendants()
	hierarchies, _ := filepath.Glob("/sys/fs/cgroup/*") // cgroups v1 has one for each controller
	for _, hierarchy := range append(hierarchies, "/sys/fs/cgroup") {
		err = errors.Join(err, removeCgroup(filepath.Join(hierarchy, k.cgroup())))
	}
	_ = unix.Unmount(k.data(), unix.MNT_DETACH) // if it is still there, the removal says so
	return errors.Join(err, os.RemoveAll(k.dir))
}

// killDescendants kills children until there are none. The keeper is a
// subreaper, so those of each generation become its own in turn.
func killDescendants() error {
	for {
		all, err := process.Pids()
		if err != nil {
			return err
		}
		var children []int
		for _, pid := range all {
			if parent, err := (&process.Process{Pid: pid}).Ppid(); err == nil && int(parent) == os.Getpid() {
				children = append(children, int(pid))
				_ = unix.Kill(int(pid), unix.SIGKILL)
			}
		}
		// Any child, not a given one: the first process of a container does not
		// end until the others, which may be ours too, have been waited for.
		for range max(1, len(children)) {
			if _, err := unix.Wait4(-1, nil, 0, nil); errors.Is(err, unix.ECHILD) {
				return nil
			}
		}
	}
}

func removeCgroup(path string) error {
	entries, _ := os.ReadDir(path)
	if len(entries) == 0 { // a cgroup always has files
		return nil
	}
	var err error
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, removeCgroup(filepath.Join(path, entry.Name())))
		}
	}
	return errors.Join(err, os.Remove(path))
}
