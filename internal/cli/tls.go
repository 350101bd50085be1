package cli

import "github.com/spf13/cobra"

func (a *app) tls() *cobra.Command {
	return group("tls", "Make a cluster's certificates", "  drover tls ca create")
}
