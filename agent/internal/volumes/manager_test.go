package volumes

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/internal/treecopy"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

var data = structs.VolumeSpec{Name: "data"}

// resolveNow does not wait to hear of a volume.
func resolveNow(m *Manager, namespace, name string) (structs.HostVolume, error) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return m.Resolve(ctx, namespace, name)
}

func TestAVolumeIsCreatedFoundAndDeleted(t *testing.T) {
	r := newRig(t, nil)
	resolved := make(chan structs.HostVolume)
	go func() {
		found, _ := r.manager.Resolve(t.Context(), "default", "data")
		resolved <- found
	}()
	volume := r.put(data)
	must.Eq(t, structs.VolumeReady, volume.State)
	must.Eq(t, volume.Path, (<-resolved).Path)
	file := write(t, volume.Path, "file", "kept")

	_, err := resolveNow(r.manager, "other", "data")
	must.ErrorContains(t, err, `no host volume "data" for namespace "other"`)

	r.stop()
	found, err := resolveNow(r.newManager(), "default", "data") // It has not run, so has heard from no server.
	must.NoError(t, err)
	must.Eq(t, volume.Path, found.Path)

	_, err = r.DeleteVolume(t.Context(), volume.ID, structs.DeleteVolumeOptions{})
	must.NoError(t, err)
	must.FileContains(t, file, "kept")
	r.start()
	must.Nil(t, r.await(volume.ID))
	must.SliceEmpty(t, names(t, r.manager.disk.data))
	must.SliceEmpty(t, names(t, r.manager.disk.records))
}

func TestAFailureIsReportedAndCanBeRetried(t *testing.T) {
	r := newRig(t, nil)
	volume := r.put(structs.VolumeSpec{Name: "data", CapacityMin: 1 << 62})
	must.Eq(t, structs.VolumeUnavailable, volume.State)
	must.StrContains(t, volume.Cause, "capacity_min is 4.0 EiB")

	volume = r.put(structs.VolumeSpec{ID: volume.ID, Name: "data"})
	must.Eq(t, structs.VolumeReady, volume.State)
	must.Eq(t, "", volume.Cause)
	_, err := r.PutVolume(t.Context(), structs.VolumeSpec{ID: volume.ID, Name: "renamed"})
	must.ErrorContains(t, err, "the name of volume")
}

func TestAFolderThatGoesAndComesBackIsNoticed(t *testing.T) {
	r := newRig(t, nil)
	volume, elsewhere := r.put(data), filepath.Join(r.dir, "elsewhere")
	r.stop()
	must.NoError(t, os.Rename(volume.Path, elsewhere))
	r.start()
	must.StrContains(t, r.until(volume.ID, structs.VolumeUnavailable).Cause, volume.Path)
	must.DirNotExists(t, volume.Path) // An empty one would pass for the data.

	r.stop()
	must.NoError(t, os.Rename(elsewhere, volume.Path))
	r.start()
	must.Eq(t, "", r.until(volume.ID, structs.VolumeReady).Cause)
}

func TestAServerThatLostItsStateDeletesNothing(t *testing.T) {
	r := newRig(t, nil)
	old := r.put(data)
	file := write(t, old.Path, "file", "kept")
	r.stop()
	r.newServer()
	r.register()
	r.start()

	fresh := r.put(data)
	found, err := resolveNow(r.manager, "default", "data")
	must.NoError(t, err)
	must.Eq(t, fresh.Path, found.Path)
	must.StrContains(t, r.put(structs.VolumeSpec{Name: "alias", NodeID: "n1", HostPath: fresh.Path}).Cause, "is the directory of volume")

	recovered := r.put(structs.VolumeSpec{Name: "recovered", NodeID: "n1", HostPath: old.Path})
	must.Eq(t, structs.VolumeReady, recovered.State)
	r.delete(recovered.ID)
	must.FileContains(t, file, "kept")
}

func TestStaticVolumes(t *testing.T) {
	certs := structs.HostVolume{Path: t.TempDir(), ReadOnly: true}
	r := newRig(t, map[string]structs.HostVolume{"certs": certs, "gone": {Path: filepath.Join(certs.Path, "gone")}})
	found, err := resolveNow(r.manager, "any", "certs")
	must.NoError(t, err)
	must.Eq(t, certs, found)
	_, err = resolveNow(r.manager, "any", "gone")
	must.ErrorIs(t, err, os.ErrNotExist)
	must.ErrorContains(t, err, "host_volume block")
}

func TestSnapshotsRestoreAndFillVolumes(t *testing.T) {
	r := newRig(t, nil)
	volume := r.put(data)
	file := write(t, volume.Path, "deep/file", "before")
	snapshot := r.snapshot(volume.ID)
	must.Eq(t, structs.VolumeReady, snapshot.State)
	must.Eq(t, 6, snapshot.SizeBytes)
	write(t, volume.Path, "deep/file", "after")
	write(t, volume.Path, "extra", "")

	must.Eq(t, "", r.restore(snapshot.ID).Cause)
	must.FileContains(t, file, "before")
	must.Eq(t, []string{"deep"}, names(t, volume.Path))
	must.Eq(t, []string{volume.ID}, names(t, r.manager.disk.data))

	r.delete(volume.ID)
	must.FileContains(t, filepath.Join(r.put(structs.VolumeSpec{Name: "copy", SnapshotID: snapshot.ID}).Path, "deep/file"), "before")

	_, err := r.DeleteVolumeSnapshot(t.Context(), snapshot.ID, structs.DeleteVolumeOptions{})
	must.NoError(t, err)
	snapshot, err = r.AwaitVolumeSnapshot(t.Context(), snapshot.ID)
	must.NoError(t, err)
	must.Nil(t, snapshot)
	must.SliceEmpty(t, names(t, r.manager.disk.snapshots))
}

func TestAFullDiskLosesNothingAndLeavesNothing(t *testing.T) {
	r := newRig(t, nil)
	volume := r.put(data)
	write(t, volume.Path, "file", "before")
	good := r.snapshot(volume.ID)
	file := write(t, volume.Path, "file", "after")
	r.stop()
	r.start(func(m *Manager) { m.disk.free = func(string) (uint64, error) { return treecopy.ReserveBytes - 1, nil } })

	failed := r.snapshot(volume.ID)
	must.Eq(t, structs.VolumeUnavailable, failed.State)
	must.StrContains(t, failed.Cause, "too full")
	volume = r.restore(good.ID)
	must.Eq(t, structs.VolumeReady, volume.State)
	must.StrContains(t, volume.Cause, "too full")

	must.FileContains(t, file, "after")
	must.Eq(t, []string{good.ID}, names(t, r.manager.disk.snapshots))
	must.Eq(t, []string{volume.ID}, names(t, r.manager.disk.data))
}

func TestACrashInARestoreIsUndone(t *testing.T) {
	r := newRig(t, nil)
	volume := r.put(data)
	file := write(t, volume.Path, "file", "kept")
	r.stop()
	write(t, volume.Path+draftSuffix, "file", "draft")
	must.NoError(t, os.Rename(volume.Path, volume.Path+replacedSuffix))

	must.NoError(t, r.newManager().disk.tidy())
	must.FileContains(t, file, "kept")
	must.Eq(t, []string{volume.ID}, names(t, r.manager.disk.data))
}

func TestVolumesBelongToTheirNamespaceAndAreListedByJob(t *testing.T) {
	r := newRig(t, nil)
	_, err := r.PutNamespace(t.Context(), structs.Namespace{Name: "team"})
	must.NoError(t, err)
	theirs := r.put(structs.VolumeSpec{Namespace: "team", Name: "data[0]"})
	r.put(structs.VolumeSpec{Namespace: "team", Name: "unrelated"})
	_, err = r.DeleteNamespace(t.Context(), "team")
	must.ErrorContains(t, err, "has the volume")

	for namespace, want := range map[string][]*structs.DynamicVolume{"default": nil, "team": {theirs}} {
		receipt, err := r.SubmitJob(t.Context(), testutil.Job("db", 1, func(j *structs.Job) {
			j.Namespace, j.Groups[0].Volumes = namespace, []structs.Volume{{Name: "v", Source: "data", PerAlloc: true}}
		}), structs.SubmitOptions{})
		must.NoError(t, err)
		eval, err := r.AwaitEvaluation(t.Context(), receipt.EvalID())
		must.NoError(t, err)
		must.Eq(t, want == nil, eval.Failures != nil)
		listed, _, err := r.Volumes(t.Context(), structs.VolumeFilter{Namespace: namespace, JobID: "db"}, structs.Wait{})
		must.NoError(t, err)
		must.Eq(t, want, listed)
	}
}
