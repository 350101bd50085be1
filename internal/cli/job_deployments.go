package cli

import "github.com/spf13/cobra"

func (a *app) jobDeployments() *cobra.Command {
	cmd := &cobra.Command{
		Use: "deployments [flags] JOB", Short: "List a job's deployments",
		Example: "  drover job deployments web\n  drover job deployments -latest web",
		Args:    takes(1, 1),
	}
	format := addRecordFormat(cmd)
	latest := cmd.Flags().Bool("latest", false, "show only the latest, with its groups")
	all := cmd.Flags().Bool("all", false, "include those of a purged job that had the same ID")
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		if *latest {
			return s.showLatestDeployment(id, format)
		}
		deployments, _, err := s.client.Jobs().Deployments(id, *all, s.query())
		if err != nil {
			return err
		}
		return s.printDeployments(deployments, format)
	})
}

func (s *session) showLatestDeployment(jobID string, format recordFormat) error {
	d, err := s.latestDeployment(jobID)
	switch {
	case err != nil:
		return err
	case format.forProgram():
		return format.printRecords(s.out, d)
	case d == nil:
		s.out.Linef("No deployments")
	default:
		s.printDeployment(d)
	}
	return nil
}
