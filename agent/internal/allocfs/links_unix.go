//go:build unix

package allocfs

import (
	"io/fs"
	"syscall"
)

func mayHaveOtherNames(file fs.FileInfo) bool {
	stat, ok := file.Sys().(*syscall.Stat_t)
	return !ok || stat.Nlink > 1
}
