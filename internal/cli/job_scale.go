package cli

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
)

func (a *app) jobScale() *cobra.Command {
	cmd := &cobra.Command{
		Use: "scale [flags] JOB [GROUP] COUNT", Short: "Change how many allocations a group has",
		Long:    "Set a group's count, and follow the job as `job run` does. A job's only group need not be named.",
		Example: "  drover job scale web 5\n  drover job scale shop cache 0",
		Args:    takes(2, 3),
	}
	detach := detachFlag(cmd)
	checkIndex := cmd.Flags().Uint64("check-index", 0, "scale only if the job's modify `INDEX` is this; 0 checks nothing")
	a.receiptFlag(cmd)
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
		s.noteJob(*job.ID)
		group, err := choose("group", groupNames(job), args[1:last])
		if err != nil {
			return err
		}
		request := &api.ScalingRequest{Count: new(int64(count)), Target: map[string]string{"Job": *job.ID, "Group": group}, JobModifyIndex: *checkIndex}
		reply, _, err := s.client.Jobs().ScaleWithRequest(*job.ID, request, s.write())
		if err != nil {
			return err
		}
		s.out.Linef("Scaled group %q of job %q to %d", group, *job.ID, count)
		return s.followUnless(*detach, reply.EvalID)
	})
}

func groupNames(job *api.Job) (names []string) {
	for _, group := range job.TaskGroups {
		names = append(names, valueOf(group.Name))
	}
	return names
}

// scalingEvent is a change of a group's count.
type scalingEvent struct {
	Group string
	api.ScalingEvent
}

func (a *app) jobScalingEvents() *cobra.Command {
	cmd := &cobra.Command{
		Use: "scaling-events [flags] JOB", Short: "List the changes of a job's counts",
		Long:    "List the changes of a job's counts, newest first, as far back as its versions are kept.",
		Example: "  drover job scaling-events web",
		Args:    takes(1, 1),
	}
	format := addRecordFormat(cmd)
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		status, _, err := s.client.Jobs().ScaleStatus(id, s.query())
		if err != nil {
			return err
		}
		events := []scalingEvent{}
		for _, group := range sortedKeys(status.TaskGroups) {
			for _, event := range status.TaskGroups[group].Events {
				events = append(events, scalingEvent{group, event})
			}
		}
		slices.SortStableFunc(events, func(a, b scalingEvent) int { return cmp.Compare(b.CreateIndex, a.CreateIndex) })
		return format.print(s.out, events, func() {
			rows := output.NewTable("Time", "Group", "From", "To", "Message")
			for _, e := range events {
				rows.Add(nanosText(int64(e.Time)), e.Group, e.PreviousCount, valueOf(e.Count), e.Message)
			}
			s.out.List(rows, "No count has changed")
		})
	})
}
