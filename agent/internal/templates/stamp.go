package templates

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/drover-sched/drover/agent/internal/taskfs"
)

// A stamp records what a file was rendered from. The file itself cannot tell: the
// task may have edited it, and its template may be rendered only once, read the
// clock or make random values. Stamps are on disk, so that a restart of the agent
// restarts no task.

var onceStamp = []byte("once")

func (r *run) stamp(t *target) []byte {
	switch {
	case t.Once:
		return onceStamp
	case r.volatile:
		return r.inputs.Sum(nil)
	}
	sum := sha256.Sum256(r.output.Bytes())
	return sum[:]
}

func (s *Set) stampFile(t *target) string {
	return filepath.Join(s.config.StateDir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(t.Destination))))
}

// isStamped reports whether a template has that stamp, and its file has not gone.
func (s *Set) isStamped(t *target, stamp []byte) bool {
	saved, err := os.ReadFile(s.stampFile(t))
	if err != nil || !bytes.Equal(saved, stamp) {
		return false
	}
	if s.inUse && t.onDisk {
		return true // A task may delete a secret once it has read it.
	}
	_, _, err = s.disk.ReadFile(t.Destination, 0)
	return !errors.Is(err, fs.ErrNotExist)
}

func (s *Set) saveStamp(t *target, stamp []byte) error {
	if err := os.MkdirAll(s.config.StateDir, 0o700); err != nil {
		return taskfs.Cause(err)
	}
	return taskfs.Cause(os.WriteFile(s.stampFile(t), stamp, 0o600))
}
