package server_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	testutil.Need(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=2m") == nil, "the right to mount")
	t.Cleanup(func() { must.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

func fillDisk(t *testing.T, dir string) (free func()) {
	ballast := filepath.Join(dir, "ballast")
	must.ErrorIs(t, os.WriteFile(ballast, make([]byte, 4<<20), 0o600), syscall.ENOSPC)
	return func() { must.NoError(t, os.Remove(ballast)) }
}

// pages does not fit in what is left of a page of the log.
var pages = strings.Repeat("x", 10_000)

func TestWritesStopOnAFullDiskAndResume(t *testing.T) {
	t.Parallel()
	dir := smallDisk(t)
	r := start(t, server.Config{DataDir: dir})
	must.NoError(t, r.put("before", pages))
	free := fillDisk(t, dir)
	for range 2 {
		err := r.put("refused", pages)
		must.ErrorIs(t, err, structs.ErrUnavailable)
		must.ErrorContains(t, err, filepath.Join(dir, "wal"))
	}
	must.ErrorIs(t, r.Fault(), syscall.ENOSPC)
	must.ErrorContains(t, r.Fault(), filepath.Join(dir, "wal"))
	r.mustHave("before", pages)
	r.backUp()

	// It stands for election, and cannot write its term.
	must.Wait(t, wait.InitialSuccess(wait.BoolFunc(func() bool { return strings.Contains(r.Fault().Error(), "meta.json") }),
		wait.Timeout(time.Minute), wait.Gap(5*time.Millisecond)))
	free()
	must.Wait(t, wait.InitialSuccess(wait.ErrorFunc(func() error { return r.put("after", pages) }), wait.Timeout(time.Minute), wait.Gap(5*time.Millisecond)))
	must.NoError(t, r.Fault())

	must.NoError(t, r.Close())
	free = fillDisk(t, dir)
	_, err := server.New(r.config)
	must.ErrorIs(t, err, syscall.ENOSPC)
	free()
	r = r.restart()
	r.mustHave("before", pages)
	r.mustHave("after", pages)
	_, err = r.get("refused", structs.Wait{})
	must.ErrorIs(t, err, structs.ErrNotFound)
}

func TestAClusterCarriesOnWhenItsLeadersDiskFills(t *testing.T) {
	c := startCluster(t, 3, func(config *server.Config) { config.DataDir = smallDisk(t) })
	must.NoError(t, c.leader().put("before", pages))
	full := c.leader()
	free := fillDisk(t, full.config.DataDir)
	c.until(func() bool { return c.other(full).put("during", pages) == nil })
	c.leader(full)
	must.ErrorIs(t, full.Fault(), syscall.ENOSPC)

	free()
	c.until(func() bool { return full.Fault() == nil })
	c.untilLevel(c.servers...)
	c.restart(full)
	c.untilLevel(c.servers...)
	full.mustHave("during", pages)
}

func TestALeaderDoesNotSpreadItsDamage(t *testing.T) {
	c := startCluster(t, 3)
	c.untilVoters(c.leader(), c.servers...)
	bad := c.leader()
	behind := c.other(bad)
	sound := c.other(bad, behind)
	must.NoError(t, behind.Close())
	for i := range 10 { // more than the leader keeps in memory
		bad.accepted(bad.PutNamespace(t.Context(), structs.Namespace{Name: fmt.Sprint("intact", i)}))
	}
	segments, err := filepath.Glob(filepath.Join(bad.config.DataDir, "wal", "*.wal"))
	must.NoError(t, err)
	path := segments[len(segments)-1]
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must.NoError(t, err)
	defer file.Close()
	head := make([]byte, 64<<10)
	_, err = file.Read(head)
	must.NoError(t, err)
	_, err = file.WriteAt([]byte("broken"), int64(bytes.Index(head, []byte("intact3"))))
	must.NoError(t, err)

	c.restart(behind)
	c.until(func() bool { return bad.Fault() != nil })
	must.ErrorContains(t, bad.Fault(), path)
	c.until(func() bool { return sound.put("after", "value") == nil })
	c.leader(bad)
	c.untilLevel(sound, behind)
	must.NotNil(t, behind.state().Namespace("intact3"))
	must.NoError(t, behind.Fault())
}
