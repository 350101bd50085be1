package cli

import "github.com/spf13/cobra"

func (a *app) operatorRecover() *cobra.Command {
	return group("recover", "Recover from the loss of a quorum", "  drover operator raft recover")
}
