package cli

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
)

func (a *app) volumeStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] [VOLUME]", Short: "Show a volume, or list them all",
		Example: "  drover volume status data",
		Args:    takes(0, 1),
	}
	list, format := volumeLister(cmd), addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		if len(args) == 0 {
			return list(s, format)
		}
		stub, err := s.findVolume(args[0])
		if err != nil {
			return err
		}
		volume, err := watchPath[*wire.Volume](s, volumePath(stub.ID)).next(0)
		if err != nil {
			return err
		}
		if format.forProgram() {
			return format.printRecords(s.out, volume)
		}
		return s.in(volume.Namespace).printVolume(volume)
	})
}

func (s *session) printVolume(v *wire.Volume) error {
	s.out.Table(volumeFields(v))
	if len(v.Parameters) > 0 {
		s.out.Heading("Parameters")
		s.out.Table(output.Fields(v.Parameters))
	}
	s.out.Heading("Allocations")
	s.out.List(s.allocTable(v.Allocations), "None uses it")
	snapshots, err := s.snapshotsOf(v.ID)
	if len(snapshots) > 0 {
		s.out.Heading("Snapshots")
		s.out.Table(s.snapshotTable(snapshots))
	}
	return err
}

func volumeFields(v *wire.Volume) *output.Table {
	var modes []string
	for _, capability := range v.RequestedCapabilities {
		modes = append(modes, string(capability.AccessMode))
	}
	fields := &output.Table{}
	fields.Field("ID", v.ID)
	fields.Field("Name", v.Name)
	fields.Field("Namespace", v.Namespace)
	fields.Field("Plugin ID", v.PluginID)
	fields.Field("Registered", v.Registered)
	fields.Field("Node ID", v.NodeID)
	fields.Field("Node Pool", v.NodePool)
	fields.Field("Access Modes", strings.Join(modes, ", "))
	if v.RequestedCapacityMinBytes > 0 {
		fields.Field("Minimum Capacity", humanize.IBytes(uint64(v.RequestedCapacityMinBytes)))
	}
	fields.Field("From Snapshot", v.SnapshotID)
	fields.Field("State", v.State)
	fields.Field("Last Failure", v.Cause)
	fields.Field("Host Path", v.HostPath)
	return fields
}
