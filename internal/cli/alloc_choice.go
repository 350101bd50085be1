package cli

import (
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

// onAlloc is remote for a command whose first argument names an allocation or,
// with -job, a job. It passes on the other arguments.
func (a *app) onAlloc(cmd *cobra.Command, run func(s *session, alloc *api.Allocation, args []string) error) *cobra.Command {
	byJob := cmd.Flags().Bool("job", false, "take ALLOC for a job, and use its newest allocation")
	group := cmd.Flags().String("group", "", "with -job, the `NAME` of the group to choose from")
	return a.remote(cmd, func(s *session, args []string) (err error) {
		id := args[0]
		if *byJob {
			id, err = s.newestAlloc(id, *group)
		} else if *group != "" {
			err = usagef("-group needs -job")
		}
		if err != nil {
			return err
		}
		scoped, alloc, err := s.findAlloc(id)
		if isNoMatch(err) && s.isJob(id) {
			return fmt.Errorf("%q is a job, not an allocation; add -job to use its newest", id)
		} else if err != nil {
			return err
		}
		s.noteAlloc(alloc)
		return run(scoped, alloc, args[1:])
	})
}

func (s *session) isJob(id string) bool {
	_, _, err := s.client.Jobs().Summary(id, s.query())
	return err == nil
}

// newestAlloc prefers one that has not ended. An empty group means any.
func (s *session) newestAlloc(jobPrefix, group string) (string, error) {
	job, err := s.findJobStub(jobPrefix)
	if err != nil {
		return "", err
	}
	s, jobID := s.in(job.Namespace), job.ID
	if job.Periodic || job.ParameterizedJob {
		return "", fmt.Errorf("job %q runs nothing itself; name one of its children, which `%s` lists", jobID, s.command("job status "+jobID))
	}
	allocs, _, err := s.client.Jobs().Allocations(jobID, false, s.query())
	if err != nil {
		return "", err
	}
	where := ""
	if group != "" {
		where = fmt.Sprintf(" in a group %q", group)
		allocs = slices.DeleteFunc(allocs, func(alloc *api.AllocationListStub) bool { return alloc.TaskGroup != group })
	}
	if len(allocs) == 0 {
		return "", fmt.Errorf("job %q has no allocation%s; `%s` says why", jobID, where, s.command("job status "+jobID))
	}
	if live := slices.DeleteFunc(slices.Clone(allocs), hasEnded); len(live) > 0 {
		allocs = live
	}
	return slices.MinFunc(allocs, newestFirst).ID, nil
}

// taskChoice is the task that -task names, if it was given.
type taskChoice string

func taskFlag(cmd *cobra.Command, usage string) *taskChoice {
	return (*taskChoice)(cmd.Flags().String("task", "", usage))
}

// one returns the task that the flag or else an argument names, or the only one.
func (t taskChoice) one(alloc *api.Allocation, args []string) (string, error) {
	if t != "" {
		args = []string{string(t)}
	}
	return choose("task", taskNames(alloc), args)
}

// optional is one, but returns "" if no task is named.
func (t taskChoice) optional(alloc *api.Allocation, args []string) (string, error) {
	if t == "" && len(args) == 0 {
		return "", nil
	}
	return t.one(alloc, args)
}
