package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) jobEval() *cobra.Command {
	cmd := &cobra.Command{
		Use: "eval [flags] JOB", Short: "Have the scheduler look at a job again",
		Long:    "Have a job evaluated as it is, and follow it as `job run` does.",
		Example: "  drover job eval -force-reschedule web",
		Args:    takes(1, 1),
	}
	var options api.EvalOptions
	detach := detachFlag(cmd)
	cmd.Flags().BoolVar(&options.ForceReschedule, "force-reschedule", false, "replace failed allocations now, whatever their delay or attempts")
	a.receiptFlag(cmd)
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		evalID, _, err := s.client.Jobs().EvaluateWithOpts(id, options, s.write())
		if err != nil {
			return err
		}
		s.out.Linef("Evaluating job %q", id)
		return s.followUnless(*detach, evalID)
	})
}
