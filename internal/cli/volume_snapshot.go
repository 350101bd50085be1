package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
)

func (a *app) volumeSnapshot() *cobra.Command {
	return group("snapshot", "Copy volumes, and restore them", "  drover volume snapshot create data before-upgrade",
		a.snapshotCreate(), a.snapshotList(), a.snapshotRestore(), a.snapshotDelete())
}

func snapshotPath(id string) string { return "/v1/volumes/host/snapshot/" + url.PathEscape(id) }

func (s *session) listSnapshots(query *api.QueryOptions) (snapshots []*wire.VolumeSnapshot, _ *api.QueryMeta, _ error) {
	meta, err := s.client.Raw().Query("/v1/volumes/host/snapshots", &snapshots, query)
	return snapshots, meta, err
}

// snapshotsOf lists those of a volume, or with "" of all, newest first.
func (s *session) snapshotsOf(volumeID string) ([]*wire.VolumeSnapshot, error) {
	query := s.query()
	query.Params = map[string]string{"volume_id": volumeID}
	snapshots, _, err := s.listSnapshots(query)
	slices.SortFunc(snapshots, func(a, b *wire.VolumeSnapshot) int { return cmp.Compare(b.CreateIndex, a.CreateIndex) })
	return snapshots, err
}

// findSnapshot takes a snapshot's name, or the start of its ID.
func (s *session) findSnapshot(text string) (*wire.VolumeSnapshot, error) {
	return lookup[*wire.VolumeSnapshot]{
		kind: "snapshot", list: byNameOrID(s.listSnapshots, func(v *wire.VolumeSnapshot) (string, string) { return v.ID, v.Name }),
		id:       func(v *wire.VolumeSnapshot) string { return v.ID },
		describe: func(v *wire.VolumeSnapshot) string { return "of " + v.VolumeName + ", " + nanosText(v.CreateTime) },
		advice:   fmt.Sprintf("`%s` lists them", s.command("volume snapshot list")),
	}.find(s, text)
}

func (s *session) snapshotTable(snapshots []*wire.VolumeSnapshot) *output.Table {
	rows := output.NewTable("ID", "Name", "Volume", "Node", "Size", "Created", "State")
	for _, v := range snapshots {
		rows.Add(s.id(v.ID), v.Name, v.VolumeName, s.id(v.NodeID), humanize.IBytes(uint64(v.SizeBytes)), nanosText(v.CreateTime),
			words.Aside(string(v.State), v.Cause))
	}
	return rows
}

func (a *app) snapshotCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create [flags] VOLUME [NAME]", Short: "Copy a volume, on its node",
		Long:    "Copy a volume, on its node. Files are copied one by one, so stop what writes to them if they must agree.",
		Example: "  drover volume snapshot create data before-upgrade",
		Args:    takes(1, 2),
	}
	detach := cmd.Flags().Bool("detach", false, "do not wait for the copy")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		volume, err := s.findVolume(args[0])
		if err != nil {
			return err
		}
		var request struct{ Name string }
		if len(args) > 1 {
			request.Name = args[1]
		}
		var snapshot *wire.VolumeSnapshot
		if _, err := s.client.Raw().Write(volumePath(volume.ID)+"/snapshot", request, &snapshot, s.write()); err != nil {
			return err
		}
		s.receipt.ID, s.receipt.VolumeID = snapshot.ID, volume.ID
		if s.out.Linef("Snapshot %s of %s is pending on node %s", s.id(snapshot.ID), volume.Name, s.id(volume.NodeID)); *detach {
			return nil
		}
		stop := s.out.Waiting("Copying")
		snapshot, err = watchPath[*wire.VolumeSnapshot](s, snapshotPath(snapshot.ID)).until(func(v *wire.VolumeSnapshot) bool { return !isBusy(v.State) })
		if stop(); err != nil {
			return err
		}
		if snapshot.Cause != "" {
			return fmt.Errorf("snapshot %s failed: %s", s.id(snapshot.ID), snapshot.Cause)
		}
		s.out.Linef("Snapshot %s is ready, and holds %s", s.id(snapshot.ID), humanize.IBytes(uint64(snapshot.SizeBytes)))
		return nil
	})
}

func (a *app) snapshotList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags] [VOLUME]", Short: "List snapshots, newest first",
		Example: "  drover volume snapshot list data",
		Args:    takes(0, 1),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, args []string) (err error) {
		volume := &api.HostVolumeStub{}
		if len(args) > 0 {
			if volume, err = s.findVolume(args[0]); err != nil {
				return err
			}
		}
		snapshots, err := s.snapshotsOf(volume.ID)
		if err != nil {
			return err
		}
		if format.forProgram() {
			return format.printRecords(s.out, snapshots)
		}
		s.out.List(s.snapshotTable(snapshots), "No snapshots")
		return nil
	})
}

func (a *app) snapshotRestore() *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore [flags] SNAPSHOT", Short: "Replace all that a volume holds with one of its snapshots",
		Long:    "Replace all that a volume holds with one of its snapshots. No allocation may be using the volume.",
		Example: "  drover volume snapshot restore before-upgrade",
		Args:    takes(1, 1),
	}
	detach := cmd.Flags().Bool("detach", false, "do not wait for the copy")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		snapshot, err := s.findSnapshot(args[0])
		if err != nil {
			return err
		}
		s.receipt.ID = snapshot.ID
		var volume *wire.Volume
		if _, err := s.client.Raw().Write(snapshotPath(snapshot.ID)+"/restore", nil, &volume, s.write()); err != nil {
			return err
		}
		return s.followVolume(volume, *detach)
	})
}

func (a *app) snapshotDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete [flags] SNAPSHOT", Short: "Delete a snapshot",
		Example: "  drover volume snapshot delete before-upgrade",
		Args:    takes(1, 1),
	}
	force := forceFlag(cmd)
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		snapshot, err := s.findSnapshot(args[0])
		if err != nil {
			return err
		}
		s.receipt.ID = snapshot.ID
		if _, err := s.client.Raw().Delete(fmt.Sprintf("%s?force=%t", snapshotPath(snapshot.ID), *force), nil, s.write()); err != nil {
			return err
		}
		s.out.Linef("Deleted snapshot %s of %s", s.id(snapshot.ID), snapshot.VolumeName)
		return nil
	})
}
