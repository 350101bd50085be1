package allocdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/drover-sched/drover/structs"
)

// Inherit moves the shared data and each task's local folder out of an earlier
// allocation, into one that has just been built. Logs and secrets stay behind.
func (d Dir) Inherit(from Dir, tasks []*structs.Task) error {
	err := d.take(from, filepath.Join(sharedName, "data"))
	for _, task := range tasks {
		err = errors.Join(err, d.take(from, filepath.Join(task.Name, "local")))
	}
	return err
}

func (d Dir) take(from Dir, folder string) error {
	source, target := filepath.Join(from.Path, folder), filepath.Join(d.Path, folder)
	for _, path := range []string{filepath.Dir(source), source} { // A task may have left a link in place of either.
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || !info.IsDir() {
			return errors.Join(fmt.Errorf("%s is not a directory", folder), err)
		}
	}
	if err := os.Remove(target); err != nil {
		return err
	}
	if err := os.Rename(source, target); err != nil {
		return errors.Join(err, makeDir(target, 0o755))
	}
	return nil
}
