// Package treecopy makes durable copies of files and folders that tasks may be changing.
package treecopy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/disk"

	"github.com/drover-sched/drover/internal/atomicfile"
)

const (
	// ReserveBytes is what a copy leaves free, so that it fails before the node's tasks do.
	ReserveBytes = 64 << 20
	// checkEveryBytes is how much is written between two looks at the free space.
	checkEveryBytes = 8 << 20
	chunkBytes      = 64 << 10
)

var (
	zeros       [chunkBytes]byte
	errReplaced = errors.New("it was replaced while it was being read")
)

// copier copies a tree that tasks may be changing. It reads only through open
// folders, and checks that what it opens is what it listed, so no link is followed.
type copier struct {
	ctx       context.Context
	free      func() (uint64, error)
	unchecked int // bytes written since the free space was measured
	buffer    []byte
	linked    map[fileID]string // the copies of files that have several names
}

// Copy copies an entry of a folder, or with "." all of it, to a path that does not
// exist. Sockets, pipes and devices are left out. free is usually [FreeBytes].
func Copy(ctx context.Context, from *os.Root, name, to string, free func(dir string) (uint64, error)) error {
	c := copier{
		ctx: ctx, free: func() (uint64, error) { return free(filepath.Dir(to)) }, unchecked: checkEveryBytes,
		buffer: make([]byte, chunkBytes), linked: map[fileID]string{},
	}
	if name != "." {
		return c.entry(from, name, to)
	}
	info, err := from.Stat(name)
	if err != nil {
		return err
	}
	return c.folder(from, info, to)
}

// FreeBytes measures the room on a folder's disk.
func FreeBytes(dir string) (uint64, error) {
	stat, err := disk.Usage(dir)
	if err != nil {
		return 0, fmt.Errorf("measuring the free space in %s: %w", dir, err)
	}
	return stat.Free, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// spend is asked before each write.
func (c *copier) spend(size int) error {
	if c.unchecked += size; c.unchecked >= checkEveryBytes {
		free, err := c.free()
		if err != nil {
			return err
		}
		if c.unchecked = 0; free < ReserveBytes {
			return fmt.Errorf("the disk is too full for the copy, which must leave %s free", humanize.IBytes(ReserveBytes))
		}
	}
	return c.ctx.Err()
}

func (c *copier) folder(from *os.Root, info fs.FileInfo, to string) error {
	names, err := namesIn(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	for _, name := range names {
		if err := c.entry(from, name, filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return errors.Join(atomicfile.SyncDir(to), keepMetadata(to, info))
}

func namesIn(root *os.Root) ([]string, error) {
	dir, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// entry looks again at a name that changes hands, and leaves out one that goes.
func (c *copier) entry(from *os.Root, name, to string) (err error) {
	const attempts, entryBytes = 5, 4096
	if err := c.spend(entryBytes); err != nil {
		return err
	}
	for range attempts {
		var info fs.FileInfo
		if info, err = from.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err == nil {
			err = c.copyAs(from, info, to)
		}
		if err == nil || exists(to) || !replaced(from, info, err) {
			return err
		}
	}
	return fmt.Errorf("%s: %w", filepath.Join(from.Name(), name), errReplaced)
}

// replaced reports whether a failure came of an entry's no longer being what was listed.
func replaced(in *os.Root, listed fs.FileInfo, failure error) bool {
	if listed == nil {
		return false
	}
	now, err := in.Lstat(listed.Name())
	return errors.Is(failure, errReplaced) || err != nil || !os.SameFile(listed, now)
}

func (c *copier) copyAs(from *os.Root, info fs.FileInfo, to string) error {
	switch info.Mode().Type() {
	case fs.ModeDir:
		inner, err := from.OpenRoot(info.Name())
		if err != nil {
			return err
		}
		defer inner.Close()
		if opened, err := inner.Stat("."); err != nil || !os.SameFile(info, opened) {
			return errReplaced
		}
		return c.folder(inner, info, to)
	case fs.ModeSymlink:
		target, err := from.Readlink(info.Name())
		if err != nil {
			return err
		}
		if err := os.Symlink(target, to); err != nil {
			return err
		}
		return keepMetadata(to, info)
	case 0:
		return c.file(from, info, to)
	default:
		return nil
	}
}

func (c *copier) file(from *os.Root, info fs.FileInfo, to string) error {
	id, shared := linkedID(info)
	if first, copied := c.linked[id]; shared && copied {
		return os.Link(first, to)
	}
	in, err := from.OpenFile(info.Name(), openForCopy, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	if opened, err := in.Stat(); err != nil || !os.SameFile(info, opened) || !opened.Mode().IsRegular() {
		return errReplaced
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if shared {
		c.linked[id] = to
	}
	// The limit ends the copy of a file that keeps growing.
	return errors.Join(c.content(io.LimitReader(in, info.Size()), out), keepMetadata(to, info), out.Sync(), out.Close())
}

// content leaves holes for runs of zeros, so that a sparse file stays so.
func (c *copier) content(in io.Reader, out *os.File) error {
	for offset := int64(0); c.ctx.Err() == nil; {
		n, err := in.Read(c.buffer)
		if errors.Is(err, io.EOF) {
			return out.Truncate(offset)
		}
		if chunk := c.buffer[:n]; err == nil && !bytes.Equal(chunk, zeros[:n]) {
			if err = c.spend(n); err == nil {
				_, err = out.WriteAt(chunk, offset)
			}
		}
		if err != nil {
			return err
		}
		offset += int64(n)
	}
	return c.ctx.Err()
}
