package cli

import (
	"fmt"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) allocRestart() *cobra.Command {
	cmd := &cobra.Command{
		Use: "restart [flags] ALLOC [TASK]", Short: "Restart an allocation's tasks where they are",
		Long:    "Restart a task where it is or, if none is named, all that are running.",
		Example: "  drover alloc restart 5f3a server\n  drover alloc restart -all-tasks -job web",
		Args:    takes(1, 2),
	}
	named := taskFlag(cmd, "`NAME` of the task, in place of the argument")
	all := cmd.Flags().Bool("all-tasks", false, "also run again the tasks that have finished, such as prestart ones")
	a.receiptFlag(cmd)
	return a.onAlloc(cmd, func(s *session, alloc *api.Allocation, args []string) error {
		task, err := named.optional(alloc, args)
		what := tasksText(task)
		switch {
		case err != nil:
		case *all && task != "":
			err = usagef("give either a task or -all-tasks")
		case *all:
			what, err = "all tasks", s.client.Allocations().RestartAllTasks(alloc, s.query())
		default:
			err = s.client.Allocations().Restart(alloc, task, s.query())
		}
		if err == nil {
			s.out.Linef("Restarting %s of allocation %s (%s)", what, s.id(alloc.ID), alloc.Name)
		}
		return err
	})
}

func tasksText(task string) string {
	if task == "" {
		return "the running tasks"
	}
	return fmt.Sprintf("task %q", task)
}
