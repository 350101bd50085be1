package cli

import (
	"strconv"

	"github.com/spf13/cobra"
)

func (a *app) allocStop() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stop [flags] ALLOC", Short: "Stop an allocation, and have it replaced",
		Long:    "Stop an allocation, and follow its replacement until it runs.",
		Example: "  drover alloc stop 5f3a",
		Args:    takes(1, 1),
	}
	detach := detachFlag(cmd)
	noDelay := cmd.Flags().Bool("no-shutdown-delay", false, "skip the group's and tasks' shutdown_delay, or what is left of it")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		s, alloc, err := s.findAlloc(args[0])
		if err != nil {
			return err
		}
		s.noteAlloc(alloc)
		query := s.query()
		query.Params = map[string]string{"no_shutdown_delay": strconv.FormatBool(*noDelay)}
		reply, err := s.client.Allocations().Stop(alloc, query)
		if err != nil {
			return err
		}
		s.out.Linef("Stopping allocation %s (%s)", s.id(alloc.ID), alloc.Name)
		if *detach {
			return s.followUnless(true, reply.EvalID)
		}
		_, err = s.followStart(reply.EvalID)
		return err
	})
}
