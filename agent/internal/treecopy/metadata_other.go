//go:build !unix

package treecopy

import (
	"errors"
	"io/fs"
	"os"
)

const openForCopy = os.O_RDONLY

type fileID struct{}

// linkedID cannot tell here, so each name of a file gets a copy.
func linkedID(fs.FileInfo) (fileID, bool) { return fileID{}, false }

// keepMetadata gives a copy the mode and modification time of its original.
func keepMetadata(path string, info fs.FileInfo) error {
	if info.Mode().Type() == fs.ModeSymlink {
		return nil
	}
	return errors.Join(os.Chtimes(path, info.ModTime(), info.ModTime()), os.Chmod(path, info.Mode()))
}
