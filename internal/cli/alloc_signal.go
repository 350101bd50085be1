package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) allocSignal() *cobra.Command {
	cmd := &cobra.Command{
		Use: "signal [flags] ALLOC [TASK]", Short: "Send a signal to an allocation's tasks",
		Long:    "Send a signal to a task or, if none is named, to all that are running.",
		Example: "  drover alloc signal -s SIGHUP 5f3a server",
		Args:    takes(1, 2),
	}
	named := taskFlag(cmd, "`NAME` of the task, in place of the argument")
	signal := cmd.Flags().String("s", "SIGKILL", "the `SIGNAL` to send (default SIGKILL)")
	a.receiptFlag(cmd)
	return a.onAlloc(cmd, func(s *session, alloc *api.Allocation, args []string) error {
		task, err := named.optional(alloc, args)
		if err != nil {
			return err
		}
		if err := s.client.Allocations().Signal(alloc, s.query(), task, *signal); err != nil {
			return err
		}
		s.out.Linef("Sent %s to %s of allocation %s (%s)", *signal, tasksText(task), s.id(alloc.ID), alloc.Name)
		return nil
	})
}
