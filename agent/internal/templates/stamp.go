package templates

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/drover-sched/drover/agent/internal/taskfs"
)

// A stamp records what a file was rendered from, where rendering it again would
// not tell: its template is rendered only once, or reads the clock or makes random
// values. Stamps are on disk, so that a restart of the agent restarts no task.

// stampFolder lies beside the tasks' folders. It is laid out as one of them, with
// the stamps as its secrets, since they are digests of what variables hold.
const stampFolder = ".templates"

var onceStamp = []byte("once")

// stamp returns nil if the output says all that there is to say.
func (r *run) stamp(t *target) []byte {
	switch {
	case t.Once:
		return onceStamp
	case r.volatile:
		return r.inputs.Sum(nil)
	}
	return nil
}

func (s *Set) stampFile(t *target) (taskfs.FS, string) {
	dirs := s.config.Dirs
	name := sha256.Sum256([]byte(filepath.Base(dirs.Task) + "\x00" + t.Destination))
	dirs.Task = filepath.Join(dirs.Alloc, stampFolder)
	return taskfs.New(dirs), fmt.Sprintf("secrets/%x", name[:16])
}

// isStamped reports whether a template's file is there, and has that stamp.
func (s *Set) isStamped(t *target, stamp []byte) bool {
	disk, name := s.stampFile(t)
	saved, _, err := disk.ReadFile(name, sha256.Size)
	if err != nil || !bytes.Equal(saved, stamp) {
		return false
	}
	_, _, err = s.disk.ReadFile(t.Destination, maxValueBytes)
	return err == nil
}

func (s *Set) saveStamp(t *target, stamp []byte) error {
	disk, name := s.stampFile(t)
	return disk.WriteFile(name, stamp, 0o600, nil)
}
