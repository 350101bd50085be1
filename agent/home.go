package agent

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/structs"
)

// home is the data folder, held against other agents.
type home struct {
	path      string
	temporary bool
	lock      *flock.Flock
	auth      structs.NodeAuth
	store     allocdir.Store
}

func openHome(dataDir string) (*home, error) {
	path, err := makeDataDir(dataDir)
	if err != nil {
		return nil, fmt.Errorf("agent: creating the data directory: %w", err)
	}
	h := &home{path: path, temporary: dataDir == "", lock: flock.New(filepath.Join(path, "node.lock"))}
	if err := h.load(); err != nil {
		_ = h.close() // the first error is the one that helps
		return nil, fmt.Errorf("agent: %w", err)
	}
	return h, nil
}

// makeDataDir creates the folder, a temporary one if path is empty, and returns its
// absolute path. Other users may pass through it, as tasks run as them, but not list it.
func makeDataDir(path string) (string, error) {
	var err error
	if path != "" {
		err = os.MkdirAll(path, 0o711)
	} else if path, err = os.MkdirTemp("", "drover-node-"); err == nil {
		err = os.Chmod(path, 0o711)
	}
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func (h *home) load() error {
	locked, err := h.lock.TryLock()
	if err != nil {
		return fmt.Errorf("locking the data directory: %w", err)
	}
	if !locked {
		return structs.ErrConflict.Withf("the data directory %s is in use by another agent", h.path)
	}
	if h.auth, err = loadIdentity(filepath.Join(h.path, "node.json")); err != nil {
		return fmt.Errorf("the node's identity: %w", err)
	}
	h.store, err = allocdir.Open(h.path)
	return err
}

// noteHeard records until when the server counts the node as alive. It is called at
// each heartbeat, so it only sets the lock file's modification time, and syncs nothing.
func (h *home) noteHeard(until time.Time) {
	_ = os.Chtimes(h.lock.Path(), until, until) // Without it the next agent only fences sooner.
}

// lastHeard returns what noteHeard was last given, but no later than now.
func (h *home) lastHeard() time.Time {
	if info, err := os.Stat(h.lock.Path()); err == nil && info.ModTime().Before(time.Now()) {
		return info.ModTime()
	}
	return time.Now()
}

func (h *home) close() error {
	err := h.lock.Unlock()
	if h.temporary {
		err = errors.Join(err, allocdir.RemoveTree(h.path))
	}
	return err
}

// loadIdentity makes an identity only if there is none: replacing a damaged one
// would turn the machine into another node unnoticed.
func loadIdentity(path string) (structs.NodeAuth, error) {
	var auth structs.NodeAuth
	err := atomicfile.Load(path, &auth)
	switch {
	case errors.Is(err, os.ErrNotExist):
		auth = structs.NodeAuth{ID: randomUUID(), Secret: randomUUID()}
		err = atomicfile.Save(path, auth)
	case err == nil && (auth.ID == "" || auth.Secret == ""):
		err = fmt.Errorf("%s is damaged: it lacks an ID or a secret", path)
	}
	return auth, err
}

func randomUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // documented never to fail
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
