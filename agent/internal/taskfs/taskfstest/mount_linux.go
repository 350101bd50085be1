package taskfstest

import (
	"syscall"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
)

// SmallDisk puts a file system of 64 KiB on a folder, until the test ends.
func SmallDisk(t testing.TB, dir string) {
	t.Helper()
	testutil.Need(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=64k") == nil, "root, to mount a tmpfs")
	t.Cleanup(func() { must.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}
