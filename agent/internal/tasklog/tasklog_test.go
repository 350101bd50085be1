package tasklog

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/internal/allocdir"
)

func unbuiltLog(t *testing.T) Log {
	return Log{Dir: allocdir.Dir{Path: filepath.Join(t.TempDir(), "a1")}, Task: "web", Stream: "stdout"}
}

func write(t *testing.T, log Log, limits Limits, texts ...string) {
	t.Helper()
	must.NoError(t, log.Dir.Build(nil))
	w, err := log.NewWriter(limits, func(err error) { t.Error(err) })
	must.NoError(t, err)
	for _, text := range texts {
		fmt.Fprint(w, text)
	}
	must.NoError(t, w.Close())
}

func open(ctx context.Context, t *testing.T, log Log, options ReadOptions) io.ReadCloser {
	t.Helper()
	r, err := log.NewReader(ctx, options)
	must.NoError(t, err)
	t.Cleanup(func() { r.Close() })
	return r
}

func readAll(t *testing.T, r io.Reader) string {
	t.Helper()
	data, err := io.ReadAll(r)
	must.NoError(t, err)
	return string(data)
}

func TestOnlyTheLatestFilesAreKept(t *testing.T) {
	log, limits := unbuiltLog(t), Limits{Files: 3, FileBytes: 2}
	write(t, log, limits, "abc", "defghijklmnopqrstuvw")
	write(t, log, limits, "xy")
	parts, err := log.parts()
	must.NoError(t, err)
	must.Eq(t, "[{10 2} {11 2} {12 1}]", fmt.Sprint(parts))
	must.Eq(t, "uvwxy", readAll(t, open(t.Context(), t, log, ReadOptions{})))
}

func TestOffsetsSpanFiles(t *testing.T) {
	const text = "0123456789"
	log := unbuiltLog(t)
	write(t, log, Limits{Files: 9, FileBytes: 3}, text)
	write(t, Log{Dir: log.Dir, Task: "web.stdout.0", Stream: "stdout"}, Limits{Files: 1, FileBytes: 9}, "other")
	for offset := range int64(13) {
		cut := min(int(offset), len(text))
		must.Eq(t, text[cut:], readAll(t, open(t.Context(), t, log, ReadOptions{Offset: offset})))
		must.Eq(t, text[len(text)-cut:], readAll(t, open(t.Context(), t, log, ReadOptions{Offset: offset, FromEnd: true})))
	}
}

func TestFollowerSeesEverythingFromBeforeTheFirstFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, over := unbuiltLog(t), make(chan struct{})
		r := open(t.Context(), t, log, ReadOptions{FollowUntil: over})
		seen := make(chan string)
		go func() { seen <- readAll(t, r) }()
		synctest.Wait()
		var lines []string
		for i := range 200 {
			lines = append(lines, fmt.Sprintln(i))
		}
		write(t, log, Limits{Files: 100, FileBytes: 64}, lines...)
		close(over)
		must.Eq(t, strings.Join(lines, ""), <-seen)
	})
}

func TestSlowFollowerSkipsWhatWasPruned(t *testing.T) {
	log, limits, over := unbuiltLog(t), Limits{Files: 2, FileBytes: 2}, make(chan struct{})
	write(t, log, limits, "a")
	r := open(t.Context(), t, log, ReadOptions{FollowUntil: over})
	write(t, log, limits, "bcdefghij")
	close(over)
	must.Eq(t, "abghij", readAll(t, r))
}

func TestFollowCanBeInterrupted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		options := ReadOptions{FollowUntil: make(chan struct{})}
		closed, cancelled := open(t.Context(), t, unbuiltLog(t), options), open(ctx, t, unbuiltLog(t), options)
		results := make(chan error)
		for _, r := range []io.Reader{closed, cancelled} {
			go func() {
				_, err := io.ReadAll(r)
				results <- err
			}()
		}
		synctest.Wait()
		must.NoError(t, closed.Close())
		must.ErrorIs(t, <-results, context.Canceled)
		cancel()
		must.ErrorIs(t, <-results, context.Canceled)
	})
}

func TestLinksDoNotLeadOutOfTheFolder(t *testing.T) {
	log, outside := unbuiltLog(t), t.TempDir()
	logs := filepath.Join(log.Dir.Path, allocdir.LogsPath)
	must.NoError(t, log.Dir.Build(nil))
	must.NoError(t, os.WriteFile(filepath.Join(outside, "web.stdout.0"), []byte("private"), 0o600))

	must.NoError(t, os.Symlink(filepath.Join(outside, "web.stdout.0"), filepath.Join(logs, "web.stdout.0")))
	must.Eq(t, "", readAll(t, open(t.Context(), t, log, ReadOptions{})))
	_, err := log.NewWriter(Limits{Files: 1, FileBytes: 9}, nil)
	must.ErrorContains(t, err, "escapes")

	must.NoError(t, os.RemoveAll(logs))
	must.NoError(t, os.Symlink(outside, logs))
	_, err = log.NewReader(t.Context(), ReadOptions{})
	must.ErrorContains(t, err, "escapes")
}

func TestWriterDropsWhatItCannotKeepAndRecovers(t *testing.T) {
	log := unbuiltLog(t)
	must.NoError(t, log.Dir.Build(nil))
	obstacle := filepath.Join(log.Dir.Path, log.pathOf(1))
	must.NoError(t, os.Mkdir(obstacle, 0o755))
	var failures []error
	w, err := log.NewWriter(Limits{Files: 5, FileBytes: 2}, func(err error) { failures = append(failures, err) })
	must.NoError(t, err)
	defer w.Close()
	for _, text := range []string{"abc", "def"} {
		n, err := w.Write([]byte(text))
		must.NoError(t, err)
		must.Eq(t, len(text), n)
	}
	must.Len(t, 1, failures)

	must.NoError(t, os.Remove(obstacle))
	fmt.Fprint(w, "gh")
	must.Eq(t, "abgh", readAll(t, open(t.Context(), t, log, ReadOptions{})))
}
