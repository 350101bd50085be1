package volumes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/drover-sched/drover/agent/internal/treecopy"
	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/structs"
)

// disk is the manager's folder. A volume or a snapshot is built as a draft
// beside its place and then renamed, so one that has its name is whole.
type disk struct {
	data, snapshots, records string
	free                     func(dir string) (uint64, error)
}

const (
	draftSuffix    = ".new"
	replacedSuffix = ".old" // what a volume held, until its restore is complete
)

func newDisk(dir string) disk {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return disk{filepath.Join(dir, "data"), filepath.Join(dir, "snapshots"), filepath.Join(dir, "records"), treecopy.FreeBytes}
}

// copy makes a durable copy at a path that does not exist.
func (d disk) copy(ctx context.Context, from location, to string) error {
	root, err := from.open()
	if err != nil {
		return err
	}
	defer root.Close()
	return treecopy.Copy(ctx, root, ".", to, d.free)
}

func (d disk) volume(id string) string   { return filepath.Join(d.data, id) }
func (d disk) snapshot(id string) string { return filepath.Join(d.snapshots, id) }

// prepare lets any user pass through to a volume, whose own mode then decides.
func (d disk) prepare() error {
	return errors.Join(os.MkdirAll(d.data, 0o711), os.MkdirAll(d.snapshots, 0o700))
}

// tidy undoes what a crash cut short.
func (d disk) tidy() (err error) {
	for _, dir := range []string{d.data, d.snapshots} {
		entries, unreadable := os.ReadDir(dir)
		if !errors.Is(unreadable, fs.ErrNotExist) {
			err = errors.Join(err, unreadable)
		}
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if place, replaced := strings.CutSuffix(path, replacedSuffix); replaced {
				err = errors.Join(err, settle(place))
			} else if strings.HasSuffix(path, draftSuffix) {
				err = errors.Join(err, removeTree(path))
			}
		}
	}
	return err
}

// settle puts back what a folder held if nothing took its place, and otherwise drops that.
func settle(place string) error {
	switch _, err := os.Lstat(place); {
	case err == nil:
		return removeTree(place + replacedSuffix)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case exists(place + replacedSuffix):
		return os.Rename(place+replacedSuffix, place)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// build has a draft made, and puts it in place of whatever is there.
func build(place string, makeDraft func(draft string) error) error {
	draft := place + draftSuffix
	err := errors.Join(settle(place), removeTree(draft))
	if err == nil {
		err = makeDraft(draft)
	}
	if err == nil && exists(place) {
		err = os.Rename(place, place+replacedSuffix)
	}
	if err == nil {
		err = os.Rename(draft, place)
	}
	if err != nil {
		return errors.Join(err, removeTree(draft), settle(place))
	}
	if atomicfile.SyncDir(filepath.Dir(place)) == nil {
		_ = settle(place) // The work is done, and the next tidy takes what this leaves.
	}
	return nil
}

// create makes a volume, or applies new parameters to one that exists.
func (d disk) create(ctx context.Context, v *structs.DynamicVolume) error {
	place := d.volume(v.ID)
	if exists(place) {
		return applyParameters(place, v.Parameters)
	}
	if free, err := d.free(d.data); err != nil {
		return err
	} else if free < uint64(v.CapacityMin) {
		return fmt.Errorf("capacity_min is %s, and %s has %s free", humanize.IBytes(uint64(v.CapacityMin)), d.data, humanize.IBytes(free))
	}
	return build(place, func(draft string) (err error) {
		if v.SnapshotID == "" {
			err = os.Mkdir(draft, 0o700)
		} else {
			err = d.copy(ctx, location{base: d.snapshots, below: v.SnapshotID}, draft)
		}
		if err != nil {
			return err
		}
		return applyParameters(draft, v.Parameters)
	})
}

// applyParameters leaves alone what is not given. The server has checked the values.
func applyParameters(path string, parameters map[string]string) error {
	number := func(key string, base int) int {
		n, err := strconv.ParseInt(parameters[key], base, 32)
		if err != nil {
			return -1
		}
		return int(n)
	}
	if uid, gid := number("uid", 10), number("gid", 10); uid >= 0 || gid >= 0 {
		if err := os.Chown(path, uid, gid); err != nil {
			return fmt.Errorf("setting uid and gid: %w", err)
		}
	}
	if mode := number("mode", 8); mode >= 0 {
		return os.Chmod(path, fileMode(mode))
	}
	return nil
}

func fileMode(unix int) fs.FileMode {
	mode := fs.FileMode(unix) & fs.ModePerm
	for bit, flag := range map[int]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if unix&bit != 0 {
			mode |= flag
		}
	}
	return mode
}

func (d disk) restore(ctx context.Context, volumeID, snapshotID string) error {
	return build(d.volume(volumeID), func(draft string) error {
		return d.copy(ctx, location{base: d.snapshots, below: snapshotID}, draft)
	})
}

// takeSnapshot keeps a copy that was made before, so that a repeat cannot change it.
func (d disk) takeSnapshot(ctx context.Context, id string, source location) (size int64, err error) {
	place := d.snapshot(id)
	if err = d.prepare(); err == nil && !exists(place) {
		err = build(place, func(draft string) error { return d.copy(ctx, source, draft) })
	}
	if err != nil {
		return 0, err
	}
	return treeSize(place)
}
