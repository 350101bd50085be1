package artifact

import (
	"cmp"
	"context"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/drover-sched/drover/internal/backoff"
)

const measureEvery = 250 * time.Millisecond

// withinLimits stops work that fills the stage beyond the limits. Git has none of
// its own, so the stage is measured as it goes, and at the end.
func (c *cloner) withinLimits(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for pause := measureEvery; backoff.Sleep(ctx, pause); {
			began := time.Now()
			if err := c.measure(); err != nil {
				cancel(err)
			}
			pause = max(measureEvery, time.Since(began))
		}
	})
	err := work(ctx)
	err = cmp.Or(context.Cause(ctx), err)
	cancel(nil)
	watcher.Wait()
	if err != nil {
		return err
	}
	return c.measure()
}

// measure counts git's own files as the download, and the others as unpacked.
func (c *cloner) measure() error {
	var downloaded, unpacked int64
	var files int
	return fs.WalkDir(c.stage.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, _ = entry.Info()
		}
		switch {
		case info == nil: // git has moved it
		case strings.Contains(name, "/.git/"):
			downloaded += info.Size()
		case strings.Contains(name, "/"):
			if files++; !info.IsDir() {
				unpacked += info.Size()
			}
		}
		switch {
		case downloaded > c.Limits.MaxBytes:
			return c.Limits.downloadError()
		case unpacked > c.Limits.MaxUnpackedBytes:
			return c.Limits.unpackedError()
		case files > c.Limits.MaxFiles:
			return c.Limits.filesError()
		}
		return nil
	})
}

// openToAll undoes the agent's umask, so that a task of any user can read a clone.
func (c *cloner) openToAll(folder string) error {
	return fs.WalkDir(c.stage.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		owner := info.Mode().Perm() & 0o500
		if mode := info.Mode().Perm() | owner>>3 | owner>>6; mode != info.Mode().Perm() {
			return c.stage.Chmod(name, mode)
		}
		return nil
	})
}
