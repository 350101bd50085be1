package cli

import (
	"cmp"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

// steering completes a command that changes the course of the deployment that it names.
func (a *app) steering(cmd *cobra.Command, steer func(*session, *api.Deployment) error) *cobra.Command {
	cmd.Args = takes(1, 1)
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		s, d, err := s.findDeployment(args[0])
		if err != nil {
			return err
		}
		s.noteJob(d.JobID)
		s.receipt.DeploymentID = d.ID
		return steer(s, d)
	})
}

func (a *app) deploymentPromote() *cobra.Command {
	cmd := &cobra.Command{
		Use: "promote [flags] DEPLOYMENT", Short: "Let a deployment go on past its canaries",
		Long:    "Promote a deployment's canaries, which must all be healthy, and follow it as `job run` does.",
		Example: "  drover deployment promote 5f3a\n  drover deployment promote -group cache 5f3a",
	}
	return a.steering(cmd, addPromotion(cmd).promote)
}

// promotion holds the flags of the two commands that promote.
type promotion struct {
	groups *[]string
	detach *bool
}

func addPromotion(cmd *cobra.Command) promotion {
	return promotion{cmd.Flags().StringArray("group", nil, "promote only the group of this `NAME`; may be repeated"), detachFlag(cmd)}
}

func (p promotion) promote(s *session, d *api.Deployment) (err error) {
	var reply *api.DeploymentUpdateResponse
	if len(*p.groups) == 0 {
		reply, _, err = s.client.Deployments().PromoteAll(d.ID, s.write())
	} else {
		reply, _, err = s.client.Deployments().PromoteGroups(d.ID, *p.groups, s.write())
	}
	if err != nil {
		return err
	}
	s.receipt.DeploymentID = d.ID
	s.out.Linef("Promoted the canaries of deployment %s", s.id(d.ID))
	return s.followUnless(*p.detach, reply.EvalID)
}

func (a *app) deploymentPause() *cobra.Command {
	cmd := &cobra.Command{
		Use: "pause [flags] DEPLOYMENT", Short: "Pause a deployment",
		Long:    "Pause a deployment. Until it is resumed it replaces nothing, and its progress deadlines do not run.",
		Example: "  drover deployment pause 5f3a",
	}
	return a.steering(cmd, func(s *session, d *api.Deployment) error {
		if _, _, err := s.client.Deployments().Pause(d.ID, true, s.write()); err != nil {
			return err
		}
		s.out.Linef("Paused deployment %s. Resume it with `%s`", s.id(d.ID), s.command("deployment resume "+s.id(d.ID)))
		return nil
	})
}

func (a *app) deploymentResume() *cobra.Command {
	cmd := &cobra.Command{
		Use: "resume [flags] DEPLOYMENT", Short: "Resume a paused deployment",
		Long:    "Resume a paused deployment, and follow it as `job run` does.",
		Example: "  drover deployment resume 5f3a",
	}
	detach := detachFlag(cmd)
	return a.steering(cmd, func(s *session, d *api.Deployment) error {
		reply, _, err := s.client.Deployments().Pause(d.ID, false, s.write())
		if err != nil {
			return err
		}
		s.out.Linef("Deployment %s is running", s.id(d.ID))
		return s.followUnless(*detach, reply.EvalID)
	})
}

func (a *app) deploymentFail() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fail [flags] DEPLOYMENT", Short: "Give up a deployment",
		Long:    "Fail a deployment, which stops its canaries. With auto_revert, follow the job back to its last stable version.",
		Example: "  drover deployment fail 5f3a",
	}
	detach := detachFlag(cmd)
	return a.steering(cmd, func(s *session, d *api.Deployment) error {
		reply, _, err := s.client.Deployments().Fail(d.ID, s.write())
		if err != nil {
			return err
		}
		if reply.RevertedJobVersion != nil {
			s.out.Linef("Failed deployment %s. Job %q goes back to version %d", s.id(d.ID), d.JobID, *reply.RevertedJobVersion)
			return s.followUnless(*detach, reply.EvalID)
		}
		s.out.Linef("Failed deployment %s. What it has replaced stays so; `%s` lists the versions to revert to",
			s.id(d.ID), s.command("job history "+d.JobID))
		if *detach {
			return s.followUnless(true, reply.EvalID)
		}
		_, err = s.awaitEval(reply.EvalID)
		return err
	})
}

func (a *app) deploymentSetHealth() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set-health [flags] DEPLOYMENT", Short: "Judge a deployment's allocations yourself",
		Long: `Say which of a deployment's allocations are healthy, as health_check = "manual" calls for.
An unhealthy one fails the deployment.`,
		Example: "  drover deployment set-health -healthy 9c21 -healthy 77e0 5f3a",
	}
	healthy := cmd.Flags().StringArray("healthy", nil, "an `ALLOC` that is healthy; may be repeated")
	unhealthy := cmd.Flags().StringArray("unhealthy", nil, "an `ALLOC` that is not; may be repeated")
	return a.steering(cmd, func(s *session, d *api.Deployment) error {
		if len(*healthy)+len(*unhealthy) == 0 {
			return usagef("give -healthy or -unhealthy")
		}
		good, goodErr := s.fullAllocIDs(*healthy)
		bad, badErr := s.fullAllocIDs(*unhealthy)
		if err := cmp.Or(goodErr, badErr); err != nil {
			return err
		}
		reply, _, err := s.client.Deployments().SetAllocHealth(d.ID, good, bad, s.write())
		if err != nil {
			return err
		}
		s.receipt.EvalID = reply.EvalID
		s.out.Linef("Marked %d healthy and %d unhealthy in deployment %s. Follow it with `%s`",
			len(good), len(bad), s.id(d.ID), s.command("deployment status -monitor "+s.id(d.ID)))
		return nil
	})
}
