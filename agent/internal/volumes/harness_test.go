package volumes

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

var _ Server = (*server.Server)(nil)

// rig is a real server with the node "n1", whose manager reaches it over RPC.
type rig struct {
	*client.Client
	t       *testing.T
	dir     string
	static  map[string]structs.HostVolume
	manager *Manager
	stop    func()
}

func newRig(t *testing.T, static map[string]structs.HostVolume) *rig {
	t.Parallel()
	r := &rig{t: t, dir: t.TempDir(), static: static}
	t.Cleanup(func() { must.NoError(t, removeTree(r.dir)) })
	r.newServer()
	r.start()
	r.register()
	return r
}

func (r *rig) newServer() {
	s, err := server.New(server.Config{RPCAddr: "127.0.0.1:0"})
	must.NoError(r.t, err)
	c := client.New(client.Config{Servers: []string{s.RPCAddr()}})
	r.t.Cleanup(func() { c.Close(); s.Close() })
	r.Client = c
}

func (r *rig) register() {
	_, err := r.RegisterNode(r.t.Context(), testutil.Auth("n1"), testutil.NodeSpec(func(n *structs.NodeSpec) { n.HostVolumes = r.static }))
	must.NoError(r.t, err)
	_, err = r.Heartbeat(r.t.Context(), testutil.Auth("n1"))
	must.NoError(r.t, err)
}

func (r *rig) newManager() *Manager {
	return New(Config{Server: r.Client, Auth: testutil.Auth("n1"), Dir: r.dir, Static: r.static})
}

func (r *rig) start(edits ...func(*Manager)) {
	ctx, cancel := context.WithCancel(r.t.Context())
	m, stopped := r.newManager(), make(chan struct{})
	for _, edit := range edits {
		edit(m)
	}
	go func() { m.Run(ctx); close(stopped) }()
	r.manager, r.stop = m, func() { cancel(); <-stopped }
	r.t.Cleanup(r.stop)
}

func (r *rig) await(id string) *structs.DynamicVolume {
	r.t.Helper()
	volume, err := r.AwaitVolume(r.t.Context(), id)
	must.NoError(r.t, err)
	return volume
}

// until waits for a change that no request asked for.
func (r *rig) until(id string, state structs.VolumeState) *structs.DynamicVolume {
	r.t.Helper()
	for wait := (structs.Wait{}); ; {
		volume, index, err := r.Volume(r.t.Context(), id, wait)
		must.NoError(r.t, err)
		if wait.After = index; volume.State == state {
			return volume
		}
	}
}

func (r *rig) put(spec structs.VolumeSpec) *structs.DynamicVolume {
	r.t.Helper()
	volume, err := r.PutVolume(r.t.Context(), spec)
	must.NoError(r.t, err)
	return r.await(volume.ID)
}

func (r *rig) delete(id string) {
	r.t.Helper()
	_, err := r.DeleteVolume(r.t.Context(), id, structs.DeleteVolumeOptions{})
	must.NoError(r.t, err)
	must.Nil(r.t, r.await(id))
}

func (r *rig) snapshot(volumeID string) *structs.VolumeSnapshot {
	r.t.Helper()
	snapshot, err := r.SnapshotVolume(r.t.Context(), volumeID, "")
	must.NoError(r.t, err)
	snapshot, err = r.AwaitVolumeSnapshot(r.t.Context(), snapshot.ID)
	must.NoError(r.t, err)
	return snapshot
}

func (r *rig) restore(snapshotID string) *structs.DynamicVolume {
	r.t.Helper()
	volume, err := r.RestoreVolume(r.t.Context(), snapshotID)
	must.NoError(r.t, err)
	return r.await(volume.ID)
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func names(t *testing.T, dir string) (all []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must.NoError(t, err)
	for _, entry := range entries {
		all = append(all, entry.Name())
	}
	return all
}
