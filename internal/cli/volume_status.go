package cli

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
)

func (a *app) volumeStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] [VOLUME]", Short: "Show a volume, or list them all",
		Example: "  drover volume status data",
		Args:    takes(0, 1),
	}
	list, asJSON := volumeLister(cmd), jsonFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		if len(args) == 0 {
			return list(s, *asJSON)
		}
		stub, err := s.findVolume(args[0])
		if err != nil {
			return err
		}
		volume, err := watchPath[*wire.Volume](s, volumePath(stub.ID)).next(0)
		if err != nil {
			return err
		}
		if *asJSON {
			return s.out.json(volume)
		}
		return s.in(volume.Namespace).printVolume(volume)
	})
}

func (s *session) printVolume(v *wire.Volume) error {
	s.out.table(volumeFields(v))
	if len(v.Parameters) > 0 {
		s.out.heading("Parameters")
		s.out.table(fieldsOf(v.Parameters))
	}
	s.out.heading("Allocations")
	s.out.list(s.allocTable(v.Allocations), "None uses it")
	snapshots, err := s.snapshotsOf(v.ID)
	if len(snapshots) > 0 {
		s.out.heading("Snapshots")
		s.out.table(s.snapshotTable(snapshots))
	}
	return err
}

func volumeFields(v *wire.Volume) *table {
	var modes []string
	for _, capability := range v.RequestedCapabilities {
		modes = append(modes, string(capability.AccessMode))
	}
	fields := &table{}
	fields.field("ID", v.ID)
	fields.field("Name", v.Name)
	fields.field("Namespace", v.Namespace)
	fields.field("Plugin ID", v.PluginID)
	fields.field("Registered", v.Registered)
	fields.field("Node ID", v.NodeID)
	fields.field("Node Pool", v.NodePool)
	fields.field("Access Modes", strings.Join(modes, ", "))
	if v.RequestedCapacityMinBytes > 0 {
		fields.field("Minimum Capacity", humanize.IBytes(uint64(v.RequestedCapacityMinBytes)))
	}
	fields.field("From Snapshot", v.SnapshotID)
	fields.field("State", v.State)
	fields.field("Last Failure", v.Cause)
	fields.field("Host Path", v.HostPath)
	return fields
}
