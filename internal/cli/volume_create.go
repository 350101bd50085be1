package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/jobspec"
	"github.com/drover-sched/drover/structs"
)

func (a *app) volumeCreate() *cobra.Command {
	return a.volumePut("create", &cobra.Command{
		Short:   "Create a volume from its file, or change one",
		Example: "  drover volume create data.hcl\n  drover volume create -id 5f3a data.hcl",
	})
}

func (a *app) volumeRegister() *cobra.Command {
	return a.volumePut("register", &cobra.Command{
		Short:   "Make a volume of a directory that exists",
		Long:    "Make a volume of a directory that exists, inside one of its node's static volumes. Drover never deletes it.",
		Example: "  drover volume register archive.hcl",
	})
}

func (a *app) volumePut(verb string, cmd *cobra.Command) *cobra.Command {
	cmd.Use, cmd.Args = verb+" [flags] FILE", takes(1, 1)
	id := cmd.Flags().String("id", "", "change this `VOLUME`, or have its node try again")
	detach := cmd.Flags().Bool("detach", false, "return even if the volume is still pending")
	acceptFlag(cmd, "policy-override")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		name, text, err := a.readInput(args[0])
		if err != nil {
			return fmt.Errorf("cannot read the volume file: %w", err)
		}
		spec, err := jobspec.ParseVolume(name, text)
		if err != nil {
			return err
		}
		s = s.in(cmp.Or(spec.Namespace, s.namespace))
		if err := s.completeIDs(spec, *id); err != nil {
			return err
		}
		var reply wire.VolumeEnvelope
		if _, err := s.client.Raw().Write(volumePath(verb), wire.VolumeEnvelope{Volume: wire.FromVolumeSpec(spec)}, &reply, s.write()); err != nil {
			return err
		}
		if reply.Warnings != "" {
			a.warn(reply.Warnings)
		}
		if spec.ID == "" && spec.NodeID == "" {
			s.warnOfNamesakes(reply.Volume)
		}
		return s.followVolume(reply.Volume, *detach)
	})
}

// warnOfNamesakes is for one who ran the file again to change a volume, and has made an empty one on another node.
func (s *session) warnOfNamesakes(created *wire.Volume) {
	query := s.query()
	query.Prefix = created.Name
	volumes, _, _ := s.client.HostVolumes().List(nil, query) // A failure only costs the warning.
	for _, other := range volumes {
		if other.Name == created.Name && other.ID != created.ID {
			s.warn(fmt.Sprintf("this is a new volume beside %s, which has the same name on another node, and a job may be given either. To change that one instead, run `%s` and give -id %[1]s",
				s.id(other.ID), s.command("volume delete "+s.id(created.ID))))
			return
		}
	}
}

// completeIDs lets a file name its node and its snapshot as the command line does.
func (s *session) completeIDs(spec *structs.VolumeSpec, volume string) error {
	if volume != "" {
		found, err := s.findVolume(volume)
		if err != nil {
			return err
		}
		spec.ID = found.ID
	}
	if spec.NodeID != "" {
		found, err := s.findNode(spec.NodeID)
		if err != nil {
			return err
		}
		spec.NodeID = found.ID
	}
	if spec.SnapshotID != "" && spec.ID == "" {
		found, err := s.findSnapshot(spec.SnapshotID)
		if err != nil {
			return err
		}
		spec.SnapshotID = found.ID
	} else {
		spec.SnapshotID = "" // It fills only a new volume, and may have been deleted since.
	}
	return nil
}
