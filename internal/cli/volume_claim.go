package cli

import (
	"fmt"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
)

func (a *app) volumeClaim() *cobra.Command {
	return group("claim", "See and release the claims on sticky volumes", "  drover volume claim list", a.claimList(), a.claimDelete())
}

func (a *app) claimList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags]", Short: "List the claims on sticky volumes",
		Example: "  drover volume claim list -job db",
		Args:    takes(0, 0),
	}
	var request api.TaskGroupHostVolumeClaimsListRequest
	cmd.Flags().StringVar(&request.JobID, "job", "", "only those of the job with this `ID`")
	cmd.Flags().StringVar(&request.TaskGroup, "group", "", "only those of the group with this `NAME`")
	cmd.Flags().StringVar(&request.VolumeName, "volume-name", "", "only those on volumes with this `NAME`")
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		request.JobID = s.jobToFilterBy(request.JobID)
		claims, _, err := s.client.TaskGroupHostVolumeClaims().List(&request, s.query())
		if err != nil {
			return err
		}
		if format.forProgram() {
			return format.printRecords(s.out, claims)
		}
		rows := output.NewTable("ID", "Job", "Group", "Allocation", "Volume", "Volume ID")
		for _, c := range claims {
			rows.Add(s.id(c.ID), c.JobID, c.TaskGroupName, s.id(c.AllocID), c.VolumeName, s.id(c.VolumeID))
		}
		s.out.List(rows, "No claims")
		return nil
	})
}

func (a *app) claimDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete [flags] CLAIM", Short: "Let an allocation's successor take another volume",
		Long:    "Let an allocation's successor take any volume that suits it. The data stays where it is.",
		Example: "  drover volume claim delete 5f3a",
		Args:    takes(1, 1),
	}
	acceptFlag(cmd, "y")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		type claim = *api.TaskGroupHostVolumeClaim
		claims := s.client.TaskGroupHostVolumeClaims()
		found, err := lookup[claim]{
			kind: "claim", list: func(query *api.QueryOptions) ([]claim, *api.QueryMeta, error) { return claims.List(nil, query) },
			id:       func(c claim) string { return c.ID },
			describe: func(c claim) string { return "of " + c.JobID + " on " + c.VolumeName },
			advice:   fmt.Sprintf("`%s` lists them", s.command("volume claim list")),
		}.find(s.anywhere(), args[0])
		if err != nil {
			return err
		}
		s.receipt.ID, s.receipt.VolumeID = found.ID, found.VolumeID
		if _, err := claims.Delete(found.ID, s.write()); err != nil {
			return err
		}
		s.out.Linef("Released the claim of %s on volume %s", found.JobID, found.VolumeName)
		return nil
	})
}
