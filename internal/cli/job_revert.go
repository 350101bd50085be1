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
	return a.onJob(cmd, func(s *session, id string, args []string) error {
		version, err := strconv.ParseUint(args[0], 10, 64)
		if err != nil {
			return usagef("the version must be one of the numbers that `%s` lists, not %q", s.command("job history "+id), args[0])
		}
		reply, _, err := s.client.Jobs().Revert(id, version, nil, s.write(), "", "")
		if err != nil {
			return err
		}
		s.out.linef("Reverted job %q to version %d", id, version)
		return s.followVersion(*detach, id, reply.EvalID)
	})
}
