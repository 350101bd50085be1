package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) deploymentList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags]", Short: "List deployments",
		Example: "  drover deployment list",
		Args:    takes(0, 0),
	}
	asJSON := jsonFlag(cmd)
	filter := cmd.Flags().String("filter", "", "only those that match this `EXPRESSION`")
	return a.remote(cmd, func(s *session, _ []string) error { return s.listDeployments(*filter, *asJSON) })
}

func (s *session) listDeployments(filter string, asJSON bool) error {
	query := s.query()
	query.Filter = filter
	deployments, _, err := s.client.Deployments().List(query)
	if err != nil {
		return err
	}
	return s.printDeployments(deployments, asJSON)
}

func (s *session) printDeployments(deployments []*api.Deployment, asJSON bool) error {
	if asJSON {
		return s.out.json(deployments)
	}
	rows := newTable("ID", "Job", "Version", "Status", "Description")
	for _, d := range deployments {
		rows.add(s.id(d.ID), d.JobID, d.JobVersion, d.Status, d.StatusDescription)
	}
	s.out.list(rows, "No deployments")
	return nil
}
