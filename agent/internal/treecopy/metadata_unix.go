//go:build unix

package treecopy

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// openForCopy does not wait on a pipe that has taken a file's place.
const openForCopy = os.O_RDONLY | syscall.O_NONBLOCK

type fileID struct{ device, inode uint64 }

// linkedID identifies a file, and reports whether it has other names.
func linkedID(info fs.FileInfo) (fileID, bool) {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino}, stat.Nlink > 1 //nolint:unconvert // Dev is narrower on some systems
}

// keepMetadata gives a copy the owner, mode and modification time of its original.
// An agent that is not root cannot give files away, and keeps them as its own.
func keepMetadata(path string, info fs.FileInfo) error {
	stat, mode := info.Sys().(*syscall.Stat_t), info.Mode()
	if err := os.Lchown(path, int(stat.Uid), int(stat.Gid)); errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
		mode &^= fs.ModeSetuid | fs.ModeSetgid
	} else if err != nil {
		return err
	}
	if mode.Type() != fs.ModeSymlink {
		if err := os.Chmod(path, mode); err != nil {
			return err
		}
	}
	modified, err := unix.TimeToTimespec(info.ModTime())
	if err == nil {
		err = unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return &fs.PathError{Op: "set the time of", Path: path, Err: err}
	}
	return nil
}
