package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) jobPromote() *cobra.Command {
	cmd := &cobra.Command{
		Use: "promote [flags] JOB", Short: "Let a job's rollout go on past its canaries",
		Long:    "Promote the canaries of a job's latest deployment, which must all be healthy, and follow it as `job run` does.",
		Example: "  drover job promote web\n  drover job promote -group cache shop",
		Args:    takes(1, 1),
	}
	promotion := addPromotion(cmd)
	a.receiptFlag(cmd)
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		d, err := s.latestDeployment(id)
		if err != nil {
			return err
		}
		if d == nil {
			return fmt.Errorf("job %q has no deployment to promote", id)
		}
		if !isActive(d) {
			return fmt.Errorf("job %q has nothing to promote: its latest deployment, %s, has already ended: %s", id, s.id(d.ID), d.StatusDescription)
		}
		return promotion.promote(s, d)
	})
}
