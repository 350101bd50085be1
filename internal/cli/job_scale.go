package cli

import (
	"strconv"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) jobScale() *cobra.Command {
	cmd := &cobra.Command{
		Use: "scale [flags] JOB [GROUP] COUNT", Short: "Change how many allocations a group has",
		Long:    "Set a group's count, and follow the job as `job run` does. A job's only group need not be named.",
		Example: "  drover job scale web 5\n  drover job scale shop cache 0",
		Args:    takes(2, 3),
	}
	detach := detachFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		last := len(args) - 1
		count, err := strconv.Atoi(args[last])
		if err != nil || count < 0 {
			return usagef("the count must be a whole number, 0 or more, not %q", args[last])
		}
		s, job, err := s.readJob(args[0])
		if err != nil {
			return err
		}
		group, err := choose("group", groupNames(job), args[1:last])
		if err != nil {
			return err
		}
		reply, _, err := s.client.Jobs().Scale(*job.ID, group, &count, "", false, nil, s.write())
		if err != nil {
			return err
		}
		s.out.linef("Scaled group %q of job %q to %d", group, *job.ID, count)
		return s.followUnless(*detach, reply.EvalID)
	})
}

func groupNames(job *api.Job) (names []string) {
	for _, group := range job.TaskGroups {
		names = append(names, valueOf(group.Name))
	}
	return names
}
