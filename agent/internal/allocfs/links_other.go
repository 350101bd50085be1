//go:build !unix

package allocfs

import "io/fs"

func mayHaveOtherNames(fs.FileInfo) bool { return true }
