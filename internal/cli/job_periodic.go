package cli

import "github.com/spf13/cobra"

func (a *app) jobPeriodicForce() *cobra.Command {
	cmd := &cobra.Command{
		Use: "force [flags] JOB", Short: "Launch a periodic job now",
		Long:    "Start a child of a periodic job now, even if it prohibits overlap, and follow that as `job run` does.",
		Example: "  drover job periodic force backup",
		Args:    takes(1, 1),
	}
	detach := detachFlag(cmd)
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		evalID, _, err := s.client.Jobs().PeriodicForce(id, s.write())
		if err != nil {
			return err
		}
		s.out.linef("Launched a child of job %q", id)
		return s.followUnless(*detach, evalID)
	})
}
