package volumes

import (
	"io/fs"
	"os"
	"path/filepath"
)

// removeTree is [os.RemoveAll] that read-only folders do not stop.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // What this cannot mend is reported below.
		}
		return nil
	})
	return os.RemoveAll(path)
}

// treeSize adds up the sizes of a folder's files.
func treeSize(path string) (size int64, err error) {
	err = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
