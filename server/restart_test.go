package server_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func snapshotsIn(t *testing.T, dir string) []string {
	found, err := filepath.Glob(filepath.Join(dir, "snapshots", "*[0-9]"))
	must.NoError(t, err)
	return found
}

// fill makes more entries than raft keeps behind a snapshot, even if each job shares one with its plan.
func (r *rig) fill() {
	r.join("n1")
	r.join("n2")
	for i := range 40 {
		r.run(testutil.Job(fmt.Sprint("job", i), 1))
		r.accepted(r.PutNamespace(r.t.Context(), structs.Namespace{Name: fmt.Sprint("team", i)}))
		time.Sleep(time.Millisecond) // Virtual time passes only once any snapshot has been taken.
	}
}

func TestARestartKeepsTheState(t *testing.T) {
	for name, snapshotBytes := range map[string]int{"from the log": 0, "from a snapshot and the log": 20_000} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, server.Config{DataDir: t.TempDir(), SnapshotBytes: snapshotBytes})
				r.fill()
				r.report(r.awaitLive("job0", 1)[0], structs.ClientRunning)
				must.EqOp(t, snapshotBytes > 0, len(snapshotsIn(t, r.config.DataDir)) > 0)

				for i := range 2 {
					id, before := r.ID(), r.saved()
					r = r.restart()
					must.EqOp(t, id, r.ID())
					must.True(t, bytes.Equal(before, r.saved()))

					r.heartbeat("n1")
					r.run(testutil.Job("job0", 1))
					must.Zero(t, r.state().Job(key("job0")).Version, must.Sprint("a stored job equals the one submitted"))
					r.run(testutil.Job("job1", 2+i))
					must.SliceLen(t, 2+i, live(r.state(), "job1"))
				}
			})
		})
	}
}

// A copy of a running server's folder is what a kill would leave.
func TestAcknowledgedWritesNeedNoClose(t *testing.T) {
	r := start(t, server.Config{DataDir: t.TempDir()})
	r.join("n1")
	r.run(testutil.Job("web", 3))
	copied := t.TempDir()
	must.NoError(t, os.CopyFS(copied, os.DirFS(r.config.DataDir)))
	must.True(t, bytes.Equal(r.saved(), start(t, server.Config{DataDir: copied}).saved()))
}

func TestARestartResumesWhatWasWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, server.Config{DataDir: t.TempDir(), MinHeartbeatTTL: time.Minute})
		r.join("n1")
		must.NotEq(t, "", r.run(testutil.Job("blocked", 2, testutil.Memory(5000))).BlockedEval)
		r.run(testutil.Job("delayed", 1))
		r.report(r.awaitLive("delayed", 1)[0], structs.ClientFailed)
		failedAt := time.Now()
		synctest.Wait()

		r = r.restart()
		r.join("n2")
		r.awaitLive("blocked", 2)
		must.EqOp(t, 30*time.Second, r.awaitLive("delayed", 1)[0].CreateTime.Sub(failedAt))

		r = r.restart() // A node that is never heard from again goes down all the same.
		r.await(state.TopicNodes(), func(s *state.Snapshot) bool { return s.Node("n1").Status == structs.NodeDown })
	})
}

func TestTheFirstSchedulerConfigAppliesOnce(t *testing.T) {
	r := start(t, server.Config{DataDir: t.TempDir(), SchedulerConfig: &structs.SchedulerConfig{PauseEvals: true}})
	must.True(t, r.state().SchedulerConfig().PauseEvals)
	r.accepted(r.SetSchedulerConfig(t.Context(), structs.SchedulerConfig{}, structs.WriteOptions{}))
	must.False(t, r.restart().state().SchedulerConfig().PauseEvals)
}

func TestALockedFolderIsRefused(t *testing.T) {
	r := start(t, server.Config{DataDir: t.TempDir()})
	_, err := server.New(r.config)
	must.ErrorContains(t, err, "in use by another server")
	r.join("n1")
}

func TestAnUnreadableFolderIsRefused(t *testing.T) {
	for cause, files := range map[string][2]string{
		"format version 99":      {"drover.json", `{"FormatVersion": 99, "ServerID": "a"}`},
		"drover.json is damaged": {"drover.json", `{"Form`},
		"directory of its own":   {"raft", "another program's"},
	} {
		t.Run(cause, func(t *testing.T) {
			config := server.Config{DataDir: t.TempDir()}
			path := filepath.Join(config.DataDir, files[0])
			must.NoError(t, os.WriteFile(path, []byte(files[1]), 0o600))
			_, err := server.New(config)
			must.ErrorContains(t, err, cause)

			must.NoError(t, os.Remove(path))
			start(t, config) // The refusal has let go of the lock.
		})
	}
}

// digests describes every file in a folder.
func digests(t *testing.T, dir string) map[string]uint32 {
	found := map[string]uint32{}
	must.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path) // A segment of the log is too large to read whole so often.
		if err != nil {
			return err
		}
		sum := crc32.NewIEEE()
		_, err = io.Copy(sum, file)
		found[path] = sum.Sum32()
		return errors.Join(err, file.Close())
	}))
	return found
}

func replacing(old, with string) func([]byte) []byte {
	return func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(with), 1) }
}

func TestARefusedFolderIsNamedAndLeftUntouched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, server.Config{DataDir: t.TempDir(), SnapshotBytes: 5000})
		r.fill()
		must.NoError(t, r.Close())
		dir, before := r.config.DataDir, r.restart()
		saved := before.saved()
		must.NoError(t, before.Close())
		snapshot := slices.MaxFunc(snapshotsIn(t, dir), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
		segments, err := filepath.Glob(filepath.Join(dir, "wal", "*.wal"))
		must.NoError(t, err)
		identity, meta := filepath.Join(dir, "drover.json"), filepath.Join(dir, "wal", "meta.json")

		for _, c := range []struct {
			path, cause string
			harm        func([]byte) []byte // nil removes the file
		}{
			{identity, "format version 2", replacing(`"FormatVersion":1`, `"FormatVersion":2`)},
			{identity, "fails its checksum", replacing(`"ServerID":"`, `"ServerID":"0`)},
			{meta, "fails its checksum", replacing(`"MinIndex":`, `"MinIndex":1`)},
			{meta, "is missing", nil},
			{segments[0], "fails its checksum", replacing("team39", "broken")},
			{segments[0], "fails its checksum", replacing("team20", "broken")},
			{segments[0], "cut short", func(data []byte) []byte { return data[:10_000] }},
			{segments[0], "is missing", nil},
			{filepath.Join(snapshot, "state.bin"), "CRC", replacing("team", "harm")},
			{filepath.Join(snapshot, "meta.json"), "fails its checksum", replacing(`"Suffrage":0`, `"Suffrage":1`)},
			{filepath.Join(snapshot, "meta.json"), "is missing", nil},
		} {
			must.NoError(t, os.Rename(c.path, dir+"/kept"))
			if c.harm != nil {
				data, err := os.ReadFile(dir + "/kept")
				must.NoError(t, errors.Join(err, os.WriteFile(c.path, c.harm(data), 0o600)))
			}
			harmed := digests(t, dir)
			_, err := server.New(r.config)
			must.ErrorContains(t, err, c.path)
			must.ErrorContains(t, err, c.cause)
			must.Eq(t, harmed, digests(t, dir))
			must.NoError(t, os.Rename(dir+"/kept", c.path))
		}
		must.True(t, bytes.Equal(saved, r.restart().saved()))
	})
}

func TestAWriteTooLargeForOneRecordIsKept(t *testing.T) {
	r := start(t, server.Config{DataDir: t.TempDir(), SnapshotBytes: 1 << 30})
	r.join("n1")
	r.run(testutil.Job("web", 1))
	report := structs.AllocReport{ID: r.awaitLive("web", 1)[0].ID, Status: structs.ClientRunning, Tasks: map[string]structs.TaskState{
		"main": {Events: []structs.TaskEvent{{Message: strings.Repeat("x", 1_000_000)}}},
	}}
	r.accepted(r.ReportAllocations(t.Context(), testutil.Auth("n1"), slices.Repeat([]structs.AllocReport{report}, 70)))
	before := r.saved()
	must.True(t, bytes.Equal(before, r.restart().saved()))
}
