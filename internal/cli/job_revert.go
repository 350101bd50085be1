package cli

import (
	"strconv"

	"github.com/spf13/cobra"
)

func (a *app) jobRevert() *cobra.Command {
	cmd := &cobra.Command{
		Use: "revert [flags] JOB VERSION", Short: "Go back to an earlier version of a job",
		Long:    "Make an earlier version of a job its next, and follow it as `job run` does. A stable one needs no promotion.",
		Example: "  drover job revert web 2",
		Args:    takes(2, 2),
	}
	detach := detachFlag(cmd)
	a.receiptFlag(cmd)
	return a.onJob(cmd, func(s *session, id string, args []string) error {
		version, err := s.parseVersion(id, args[0])
		if err != nil {
			return err
		}
		reply, _, err := s.client.Jobs().Revert(id, version, nil, s.write(), "", "")
		if err != nil {
			return err
		}
		s.out.Linef("Reverted job %q to version %d", id, version)
		return s.followVersion(*detach, id, reply.EvalID)
	})
}

func (s *session) parseVersion(jobID, text string) (uint64, error) {
	version, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, usagef("the version must be one of the numbers that `%s` lists, not %q", s.command("job history "+jobID), text)
	}
	return version, nil
}

func (a *app) jobStable() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stable [flags] JOB VERSION", Short: "Mark a version as one that auto_revert may go back to",
		Long:    "Mark a version as stable, as a successful deployment does, or with -unset keep auto_revert from going back to it.",
		Example: "  drover job stable web 2\n  drover job stable -unset web 3",
		Args:    takes(2, 2),
	}
	a.receiptFlag(cmd)
	unset := cmd.Flags().Bool("unset", false, "take the mark away")
	return a.onJob(cmd, func(s *session, id string, args []string) error {
		version, err := s.parseVersion(id, args[0])
		if err != nil {
			return err
		}
		if _, _, err := s.client.Jobs().Stable(id, version, !*unset, s.write()); err != nil {
			return err
		}
		verdict := "stable"
		if *unset {
			verdict = "not stable"
		}
		s.out.Linef("Version %d of job %q is %s", version, id, verdict)
		return nil
	})
}
