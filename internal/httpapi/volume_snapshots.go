package httpapi

import (
	"context"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func snapshotVolume(c *call) error {
	var req struct{ Name string }
	if err := c.decodeOptional(&req); err != nil {
		return err
	}
	snapshot, err := c.Server.SnapshotVolume(c.ctx, c.id, req.Name)
	if err != nil {
		return err
	}
	c.setIndex(snapshot.ModifyIndex)
	return c.reply(wire.FromVolumeSnapshot(snapshot))
}

func listVolumeSnapshots(c *call) error {
	return serveList(c, state.TopicVolumes(), func(st *state.Snapshot) listing[string, *structs.VolumeSnapshot] {
		l, filter := byName(st.VolumeSnapshots, func(s *structs.VolumeSnapshot) string { return s.ID }, ""), c.volumeFilter(st)
		l.keep = func(s *structs.VolumeSnapshot) bool { return filter.Snapshot(s) && c.hasPrefix(s.ID, s.Name) }
		l.entry = func(s *structs.VolumeSnapshot) any { return wire.FromVolumeSnapshot(s) }
		return l
	})
}

func readVolumeSnapshot(c *call) error {
	st, err := c.read(state.TopicVolumes())
	if err != nil {
		return err
	}
	if snapshot := st.VolumeSnapshot(c.id); snapshot != nil {
		return c.reply(wire.FromVolumeSnapshot(snapshot))
	}
	return c.notFound("snapshot")
}

func deleteVolumeSnapshot(c *call) error {
	return c.deleteOnNode("snapshot", c.Server.DeleteVolumeSnapshot,
		func(ctx context.Context) { _, _ = c.Server.AwaitVolumeSnapshot(ctx, c.id) },
		func(st *state.Snapshot) (string, *structs.VolumeProgress) {
			if s := st.VolumeSnapshot(c.id); s != nil {
				return s.NodeID, &s.VolumeProgress
			}
			return "", nil
		})
}

func restoreVolume(c *call) error {
	volume, err := c.Server.RestoreVolume(c.ctx, c.id)
	if err != nil {
		return err
	}
	st, err := c.current()
	if err != nil {
		return err
	}
	c.setIndex(volume.ModifyIndex)
	return c.reply(wire.FromVolume(st, volume))
}
