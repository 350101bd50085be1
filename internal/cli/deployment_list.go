package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
)

func (a *app) deploymentList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags]", Short: "List deployments",
		Example: "  drover deployment list",
		Args:    takes(0, 0),
	}
	format := addRecordFormat(cmd)
	filter := cmd.Flags().String("filter", "", "only those that match this `EXPRESSION`")
	return a.remote(cmd, func(s *session, _ []string) error { return s.listDeployments(*filter, format) })
}

func (s *session) listDeployments(filter string, format recordFormat) error {
	query := s.query()
	query.Filter = filter
	deployments, _, err := s.client.Deployments().List(query)
	if err != nil {
		return err
	}
	s.doubtNamespace(len(deployments))
	return s.printDeployments(deployments, format)
}

func (s *session) printDeployments(deployments []*api.Deployment, format recordFormat) error {
	if format.forProgram() {
		return format.printRecords(s.out, deployments)
	}
	rows := output.NewTable("ID", "Job", "Version", "Status", "Description")
	for _, d := range deployments {
		rows.Add(s.id(d.ID), d.JobID, d.JobVersion, d.Status, d.StatusDescription)
	}
	s.out.List(rows, "No deployments")
	return nil
}
