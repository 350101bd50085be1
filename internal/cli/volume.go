package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func (a *app) volume() *cobra.Command {
	return group("volume", "Manage host volumes", "  drover volume create data.hcl\n  drover volume list",
		a.volumeCreate(), a.volumeRegister(), a.volumeList(), a.volumeStatus(), a.volumeDelete(), a.volumeSnapshot(), a.volumeClaim())
}

// typeFlag takes Nomad's -type, of which drover has one.
func typeFlag(cmd *cobra.Command) {
	cmd.Flags().Func("type", "`TYPE` of volume, which can only be host", func(kind string) error {
		if kind != "host" {
			return errors.New("drover has only host volumes, and no CSI")
		}
		return nil
	})
}

// byNameOrID narrows a list by prefix to what has that whole name or, if nothing
// has, to what has such an ID. The start of a name is too little to delete by.
func byNameOrID[T any](
	list func(*api.QueryOptions) ([]T, *api.QueryMeta, error), namesOf func(T) (id, name string),
) func(*api.QueryOptions) ([]T, *api.QueryMeta, error) {
	return func(query *api.QueryOptions) ([]T, *api.QueryMeta, error) {
		all, meta, err := list(query)
		named := slices.DeleteFunc(slices.Clone(all), func(record T) bool { _, name := namesOf(record); return name != query.Prefix })
		if len(named) > 0 {
			return named, meta, err
		}
		return slices.DeleteFunc(all, func(record T) bool { id, _ := namesOf(record); return !strings.HasPrefix(id, query.Prefix) }), meta, err
	}
}

// findVolume takes a volume's name, or the start of its ID.
func (s *session) findVolume(text string) (*api.HostVolumeStub, error) {
	list := func(query *api.QueryOptions) ([]*api.HostVolumeStub, *api.QueryMeta, error) {
		return s.client.HostVolumes().List(nil, query)
	}
	return lookup[*api.HostVolumeStub]{
		kind: "volume", list: byNameOrID(list, func(v *api.HostVolumeStub) (string, string) { return v.ID, v.Name }),
		id:       func(v *api.HostVolumeStub) string { return v.ID },
		describe: func(v *api.HostVolumeStub) string { return v.Name + " on node " + s.id(v.NodeID) },
		advice:   fmt.Sprintf("`%s` lists them", s.command("volume list")),
	}.find(s, text)
}

func volumePath(id string) string { return "/v1/volume/host/" + url.PathEscape(id) }

func isBusy(state api.HostVolumeState) bool { return structs.VolumeState(state).Busy() }

// followVolume waits for a volume's node to do what was asked.
func (s *session) followVolume(volume *wire.Volume, detach bool) (err error) {
	s.receipt.VolumeID, s.receipt.Name, s.receipt.NodeID = volume.ID, volume.Name, volume.NodeID
	if isBusy(volume.State) {
		if s.out.Linef("Volume %s (%s) is %s on node %s", s.id(volume.ID), volume.Name, volume.State, s.id(volume.NodeID)); detach {
			return nil
		}
		stop := s.out.Waiting("Waiting for the node")
		volume, err = watchPath[*wire.Volume](s, volumePath(volume.ID)).until(func(v *wire.Volume) bool { return !isBusy(v.State) })
		if stop(); err != nil {
			return err
		}
		if volume.Cause != "" {
			return fmt.Errorf("the node failed, and volume %s is %s: %s", s.id(volume.ID), volume.State, volume.Cause)
		}
	}
	s.out.Linef("Volume %s (%s) is %s on node %s, at %s", s.id(volume.ID), volume.Name, volume.State, s.id(volume.NodeID), volume.HostPath)
	return nil
}

func (a *app) volumeDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete [flags] VOLUME", Short: "Delete a volume and its data",
		Long:    "Delete a volume and its data. Its snapshots stay, and so does the directory of a registered volume.",
		Example: "  drover volume delete data",
		Args:    takes(1, 1),
	}
	typeFlag(cmd)
	force := forceFlag(cmd)
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		volume, err := s.findVolume(args[0])
		if err != nil {
			return err
		}
		s.receipt.VolumeID, s.receipt.Name = volume.ID, volume.Name
		if _, _, err := s.client.HostVolumes().Delete(&api.HostVolumeDeleteRequest{ID: volume.ID, Force: *force}, s.write()); err != nil {
			return err
		}
		s.out.Linef("Deleted volume %s (%s)", s.id(volume.ID), volume.Name)
		return nil
	})
}

func forceFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("force", false, "if its node is down or purged, forget it and leave the data there")
}

func (a *app) volumeList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags]", Short: "List dynamic volumes",
		Example: "  drover volume list -job db",
		Args:    takes(0, 0),
	}
	list, format := volumeLister(cmd), addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error { return list(s, format) })
}

// volumeLister gives a command the flags that choose volumes, and returns the way to list those.
func volumeLister(cmd *cobra.Command) func(s *session, format recordFormat) error {
	typeFlag(cmd)
	node := cmd.Flags().String("node", "", "list only those on this `NODE`")
	pool := cmd.Flags().String("node-pool", "", "list only those in this `POOL`")
	job := cmd.Flags().String("job", "", "list only those that the job with this `ID` names")
	return func(s *session, format recordFormat) error {
		request, query := &api.HostVolumeListRequest{NodePool: *pool}, s.query()
		if query.Params = map[string]string{"job_id": s.jobToFilterBy(*job)}; *node != "" {
			found, err := s.findNode(*node)
			if err != nil {
				return err
			}
			request.NodeID = found.ID
		}
		volumes, _, err := s.client.HostVolumes().List(request, query)
		if err != nil {
			return err
		}
		if format.forProgram() {
			return format.printRecords(s.out, volumes)
		}
		slices.SortFunc(volumes, func(a, b *api.HostVolumeStub) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.CreateIndex, b.CreateIndex))
		})
		rows := output.NewTable("ID", "Name", "Namespace", "Plugin", "Node", "Pool", "State")
		for _, v := range volumes {
			rows.Add(s.id(v.ID), v.Name, v.Namespace, v.PluginID, s.id(v.NodeID), v.NodePool, v.State)
		}
		s.out.List(rows, "No dynamic host volumes")
		return nil
	}
}
