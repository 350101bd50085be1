package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/connection"
)

func (a *app) jobPeriodicForce() *cobra.Command {
	cmd := &cobra.Command{
		Use: "force [flags] JOB", Short: "Launch a periodic job now",
		Long:    "Start a child of a periodic job now, even if it prohibits overlap, and follow that as `job run` does.",
		Example: "  drover job periodic force backup",
		Args:    takes(1, 1),
	}
	patience := addPatience(cmd)
	a.receiptFlag(cmd)
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		if err := patience.check(); err != nil {
			return err
		}
		evalID, _, err := s.client.Jobs().PeriodicForce(id, s.write())
		if err != nil {
			return err
		}
		s.out.Linef("Launched a child of job %q", id)
		eval, err := s.watchEval(evalID).next(0) // It alone names the child.
		if connection.IsForbidden(err) && *patience.detach {
			return s.followUnless(true, evalID)
		} else if err != nil {
			return err
		}
		return patience.follow(s, eval.JobID, evalID)
	})
}
