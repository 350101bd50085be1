package cli

import "github.com/spf13/cobra"

func (a *app) systemGC() *cobra.Command {
	cmd := &cobra.Command{
		Use: "gc [flags]", Short: "Forget what has ended",
		Long:    "Forget now the dead jobs, ended allocations, evaluations and deployments, and down nodes\nthat would be forgotten in time.",
		Example: "  drover system gc",
		Args:    takes(0, 0),
	}
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		if _, err := s.client.Raw().Write("/v1/system/gc", nil, nil, s.write()); err != nil {
			return err
		}
		s.out.Linef("Collected the garbage")
		return nil
	})
}
