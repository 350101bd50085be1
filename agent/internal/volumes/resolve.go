package volumes

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// patience is how long Resolve waits to hear of a volume that it does not know.
const patience = 5 * time.Second

// Resolve returns the folder that a job of a namespace gets by a name: that
// namespace's dynamic volume, or else the static one. It needs no server.
func (m *Manager) Resolve(ctx context.Context, namespace, name string) (structs.HostVolume, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		e, found, changed := m.book.find(namespace, name)
		if found {
			at, err := m.locate(e)
			if err != nil {
				return structs.HostVolume{}, fmt.Errorf("host volume %q: %w", name, err)
			}
			return structs.HostVolume{Path: at.path(), ReadOnly: at.readOnly}, nil
		}
		if static, found := m.config.Static[name]; found {
			if _, err := os.Stat(static.Path); err != nil {
				return structs.HostVolume{}, fmt.Errorf("host volume %q: %w; create it, or correct the node's host_volume block", name, err)
			}
			return static, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return structs.HostVolume{}, fmt.Errorf("this node has no host volume %q for namespace %q", name, namespace)
		}
	}
}

// location is a folder, as a path below one that no task can replace.
type location struct {
	base, below string
	readOnly    bool
}

func (l location) path() string { return filepath.Join(l.base, l.below) }

// open cannot be led out of the base by a link.
func (l location) open() (*os.Root, error) {
	base, err := os.OpenRoot(l.base)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	return base.OpenRoot(l.below)
}

// locate finds a volume's folder, which must exist.
func (m *Manager) locate(e entry) (location, error) {
	at := location{base: m.disk.data, below: e.ID}
	if e.HostPath != "" {
		var err error
		if at, err = m.locateRegistered(e.HostPath); err != nil {
			return at, err
		}
	}
	info, err := os.Stat(at.path())
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is not a directory", at.path())
	}
	return at, err
}

// locateRegistered allows only what the node's operator has already given to
// jobs: a folder in a static volume, or one that was a created volume's. It is
// asked at each use, as a task may since have put a link in the folder's place.
//
// Its refusal is the same whether or not a path exists elsewhere on the host.
func (m *Manager) locateRegistered(path string) (location, error) {
	refusal := fmt.Errorf("%s is not a directory inside one of the node's static volumes; add a host_volume block that covers it to the node's configuration", path)
	actual, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return location{}, refusal
	}
	if at, inside := within(m.disk.data, actual); inside && checkIDs(at.below) == nil {
		return at, nil
	}
	var best location
	for _, name := range slices.Sorted(maps.Keys(m.config.Static)) {
		static := m.config.Static[name]
		if at, inside := within(static.Path, actual); inside && len(at.base) > len(best.base) {
			best = location{at.base, at.below, static.ReadOnly}
		}
	}
	if best.base == "" {
		return best, refusal
	}
	return best, nil
}

// within takes a path that has no links.
func within(base, path string) (_ location, inside bool) {
	base, err := filepath.EvalSymlinks(base)
	if err != nil {
		return location{}, false
	}
	below, err := filepath.Rel(base, path)
	return location{base: base, below: below}, err == nil && filepath.IsLocal(below)
}
