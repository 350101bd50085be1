package volumes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// task is the work that one record calls for. Doing it twice is harmless.
type task struct {
	id       string
	progress structs.VolumeProgress
	do       func(context.Context) (structs.VolumeReport, error)
}

func (m *Manager) tasks(wanted structs.NodeVolumes) (tasks []task) {
	for _, v := range wanted.Volumes {
		if v.State.Busy() || m.misjudged(v) {
			tasks = append(tasks, task{v.ID, v.VolumeProgress, func(ctx context.Context) (structs.VolumeReport, error) {
				return m.tendVolume(ctx, v, wanted)
			}})
		}
	}
	for _, s := range wanted.Snapshots {
		if s.State.Busy() {
			tasks = append(tasks, task{s.ID, s.VolumeProgress, func(ctx context.Context) (structs.VolumeReport, error) {
				return m.tendSnapshot(ctx, s, wanted)
			}})
		}
	}
	return tasks
}

// misjudged reports whether a volume's folder has gone since it was made, or has come back.
func (m *Manager) misjudged(v *structs.DynamicVolume) bool {
	found, err := m.locate(entryOf(v))
	if v.State == structs.VolumeReady {
		return err != nil || found.path() != v.Path || found.readOnly != v.ReadOnly
	}
	return err == nil && m.book.done(v)
}

func (m *Manager) tendVolume(ctx context.Context, v *structs.DynamicVolume, wanted structs.NodeVolumes) (structs.VolumeReport, error) {
	if err := checkIDs(v.ID, v.SnapshotID, v.RestoreFrom); err != nil {
		return structs.VolumeReport{}, err
	}
	if v.State == structs.VolumeDeleting {
		return structs.VolumeReport{}, m.delete(v)
	}
	var err error
	if v.State.Busy() && !m.book.done(v) {
		err = m.fulfil(ctx, v, wanted)
	}
	if err != nil && v.State != structs.VolumeRestoring {
		return structs.VolumeReport{}, err
	}
	found, missing := m.locate(entryOf(v))
	if missing != nil {
		return structs.VolumeReport{}, errors.Join(err, missing)
	}
	return structs.VolumeReport{Path: found.path(), ReadOnly: found.readOnly}, err
}

func (m *Manager) fulfil(ctx context.Context, v *structs.DynamicVolume, wanted structs.NodeVolumes) error {
	if err := m.disk.prepare(); err != nil {
		return err
	}
	switch {
	case v.State == structs.VolumeRestoring:
		if err := m.disk.restore(ctx, v.ID, v.RestoreFrom); err != nil {
			return err
		}
		m.book.note(entryOf(v)) // The data has changed, so this must not be reported as a failure.
		return nil
	case v.Registered():
		if err := m.checkRegistration(v, wanted.Volumes); err != nil {
			return err
		}
	default:
		if err := m.disk.create(ctx, v); err != nil {
			return err
		}
	}
	return m.book.put(entryOf(v))
}

// checkRegistration also keeps a second name off a created volume, whose deletion would take the data of both.
func (m *Manager) checkRegistration(v *structs.DynamicVolume, all []*structs.DynamicVolume) error {
	found, err := m.locate(entryOf(v))
	if err != nil {
		return err
	}
	for _, other := range all {
		if !other.Registered() && sameFolder(found.path(), m.disk.volume(other.ID)) {
			return fmt.Errorf("%s is the directory of volume %s; use that volume", v.HostPath, other.ID)
		}
	}
	return nil
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// delete writes nothing, so that it works on a full disk. It cannot reach a registered folder.
func (m *Manager) delete(v *structs.DynamicVolume) error {
	if err := removeTree(m.disk.volume(v.ID)); err != nil {
		return err
	}
	return m.book.remove(v.ID)
}

func (m *Manager) tendSnapshot(ctx context.Context, s *structs.VolumeSnapshot, wanted structs.NodeVolumes) (report structs.VolumeReport, err error) {
	if err := checkIDs(s.ID, s.VolumeID); err != nil {
		return report, err
	}
	if s.State == structs.VolumeDeleting {
		return report, removeTree(m.disk.snapshot(s.ID))
	}
	i := slices.IndexFunc(wanted.Volumes, func(v *structs.DynamicVolume) bool { return v.ID == s.VolumeID })
	if i < 0 {
		return report, errors.New("its volume is gone")
	}
	source, err := m.locate(entryOf(wanted.Volumes[i]))
	if err == nil {
		report.SizeBytes, err = m.disk.takeSnapshot(ctx, s.ID, source)
	}
	return report, err
}

// checkIDs refuses what could not be the name of a folder of ours. Only the first ID is required.
func checkIDs(ids ...string) error {
	for i, id := range ids {
		if (i == 0 || id != "") && (!filepath.IsLocal(id) || filepath.Base(id) != id || filepath.Ext(id) != "") {
			return fmt.Errorf("%q cannot be the ID of a volume or a snapshot", id)
		}
	}
	return nil
}
