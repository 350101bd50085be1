package cli

import "github.com/spf13/cobra"

func (a *app) namespaces() *cobra.Command {
	return group("namespace", "Manage namespaces", "  drover namespace list")
}
